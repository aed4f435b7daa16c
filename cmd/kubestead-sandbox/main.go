// Command kubestead-sandbox runs an OpenStack cloud on one Linux machine, for trying and testing kubestead.
package main

import (
	"os"

	"kubestead/sandbox/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
