//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// measureCommand makes this program a small parent for another. Linux counts
// a parent's memory in its child's peak, and the simulator's would drown kubestead's.
const measureCommand = "measure"

type usage struct {
	Processor time.Duration
	PeakBytes int64
}

// measure runs kubestead with dir as its home.
func measure(ctx context.Context, dir string, args []string) (used usage, _ error) {
	self, err := os.Executable()
	if err != nil {
		return used, err
	}
	program, err := filepath.Abs(*binary)
	if err != nil {
		return used, err
	}
	command := exec.CommandContext(ctx, self, append([]string{measureCommand, program}, args...)...)
	command.Dir, command.Env = dir, []string{"HOME=" + dir, "OS_CLIENT_CONFIG_FILE=" + filepath.Join(dir, "clouds.yaml")}
	out, err := command.Output()
	if failure, ok := err.(*exec.ExitError); ok { //nolint:errorlint // Output does not wrap it
		return used, fmt.Errorf("%w\n%s", err, failure.Stderr[max(0, len(failure.Stderr)-2000):])
	} else if err != nil {
		return used, err
	}
	return used, json.Unmarshal(out, &used)
}

func measureChild(args []string) {
	command := exec.Command(args[0], args[1:]...)
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		log.Fatal(err)
	}
	state := command.ProcessState
	used := usage{state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS != "darwin" {
		used.PeakBytes *= 1024
	}
	if err := json.NewEncoder(os.Stdout).Encode(used); err != nil {
		log.Fatal(err)
	}
}
