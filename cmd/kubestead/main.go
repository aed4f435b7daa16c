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
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets calls in flight end and frees the lock. A second one kills.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, cli.Arguments(os.Args), os.Stdin, os.Stdout, os.Stderr))
}
