// Command kubestead turns one file into a Kubernetes cluster.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"kubestead/internal/cli"
)

func main() {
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
	os.Exit(cli.Main(ctx, cli.Arguments(os.Args), os.Stdin, os.Stdout, os.Stderr))
}
