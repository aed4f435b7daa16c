// Command kubestead turns one file into a Kubernetes cluster.
package main

import (
	"os"

	"kubestead/internal/cli"
)

func main() { os.Exit(cli.Process()) }
