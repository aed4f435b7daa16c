//go:build unix

// Scale runs kubestead against the simulator with realistic latency, and prints what each command costs at each size:
//
//	make build && go run ./bench/scale
//
// It stops at the cloud's resources. The simulator runs in this process, and is not in the figures for processor and memory.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	binary  = flag.String("kubestead", "bin/kubestead", "the program")
	sizes   = flag.String("servers", "5,50,500,5000", "the sizes of the clusters")
	volumes = flag.Bool("volumes", false, "give each worker a root volume")
	hasten  = flag.Int("hasten", 1, "divide the latency of the cloud's calls by this")
	until   = flag.String("until", "destroy", "the last operation")
)

const clusterFile = `apiVersion: kubestead/v1
kind: Cluster
metadata: {name: scale}
spec:
  openstack: {cloud: sandbox, image: debian-12, externalNetwork: public}
  network: {pods: [10.128.0.0/11]}
  ssh: {authorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl]}
  controlPlane: {count: 3, flavor: m1.large}
  pools: [{name: workers, count: %d, flavor: %s, zones: [az1, az2, az3]%s}]
`

type operation struct {
	name, flavor, command string
	// joined says that the servers have become nodes by then.
	joined bool
}

var operations = []operation{
	{"create", "m1.large", "apply --until infrastructure --yes", false},
	{"plan-nothing", "m1.large", "plan --until infrastructure --check", false},
	{"plan-replace", "m1.xlarge", "plan --until infrastructure", true},
	{"destroy", "m1.large", "destroy --yes", true},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == measureCommand {
		measureChild(os.Args[2:])
		return
	}
	flag.Parse()
	last := slices.IndexFunc(operations, func(o operation) bool { return o.name == *until })
	if last < 0 || *hasten < 1 {
		log.Fatal("-until takes create, plan-nothing, plan-replace or destroy, and -hasten is at least 1")
	}
	fmt.Println("| Servers | Operation | Calls | Of those, changes | Seconds | Processor seconds | Peak MB |\n|---|---|---|---|---|---|---|")
	for size := range strings.SplitSeq(*sizes, ",") {
		servers, err := strconv.Atoi(size)
		if err == nil {
			err = run(context.Background(), servers, operations[:last+1])
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func run(ctx context.Context, servers int, operations []operation) error {
	dir, err := os.MkdirTemp("", "scale")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	c, err := startCloud(ctx, dir)
	if err != nil {
		return err
	}
	defer c.server.Close()
	rootVolume := ""
	if *volumes {
		rootVolume = ", rootVolume: {size: 100}"
	}
	for _, o := range operations {
		if err := os.WriteFile(filepath.Join(dir, "cluster.yaml"), fmt.Appendf(nil, clusterFile, servers-3, o.flavor, rootVolume), 0o600); err != nil {
			return err
		}
		if o.joined {
			if err := c.markJoined(ctx); err != nil {
				return err
			}
		}
		started := time.Now()
		used, err := measure(ctx, dir, strings.Fields(o.command))
		if err != nil {
			return fmt.Errorf("%s with %d servers: %w", o.name, servers, err)
		}
		fmt.Printf("| %d | %s | %d | %d | %.1f | %.2f | %d |\n",
			servers, o.name, c.calls.Swap(0), c.changes.Swap(0), time.Since(started).Seconds(), used.Processor.Seconds(), used.PeakBytes/1e6)
	}
	return nil
}
