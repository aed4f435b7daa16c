package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// Process is Main with this process's arguments, streams and signals.
func Process() int {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	// The first signal lets calls in flight end and frees the lock. A second one kills, but for a hangup, which comes twice by itself.
	context.AfterFunc(ctx, func() {
		signal.Ignore(syscall.SIGHUP)
		stop()
	})
	a := newApp(os.Stdin, os.Stdout, os.Stderr)
	// To ignore the signal would pass that on to git and ssh.
	a.outlastReaders = func() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
	return a.execute(ctx, arguments(os.Args))
}
