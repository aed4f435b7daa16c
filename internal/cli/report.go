package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"kubestead/internal/cluster"
	"kubestead/internal/wholefile"
)

// mostLogLines of the last apply go into a report.
const mostLogLines = 500

// statusWithReport writes the report whatever fails, the login too: the failure is then what it tells of.
func (a *app) statusWithReport(ctx context.Context, path string) error {
	if err := a.load(); err != nil {
		return err
	}
	if err := wholefile.Check(path); err != nil {
		return usagef("--report: %v", err)
	}
	var report *cluster.Report
	var status *cluster.Status
	var failure error
	err := wholefile.Write(path, func(w io.Writer) error {
		if report, status, failure = a.gather(ctx); ctx.Err() != nil {
			return ctx.Err()
		}
		_, err := io.WriteString(w, report.String())
		return err
	})
	if report == nil {
		return usagef("--report: cannot write in %s: %v", filepath.Dir(path), errors.Unwrap(err))
	}
	if err != nil {
		return errors.Join(failure, err)
	}
	a.note("Wrote %s. Secrets are left out, but names and addresses are not: read it before you share it.", path)
	if failure != nil {
		return failure
	}
	return a.statusResult(status)
}

// gather returns a report even beside a failure.
func (a *app) gather(ctx context.Context) (report *cluster.Report, status *cluster.Status, failure error) {
	report = cluster.NewReport(a.document.Cluster)
	report.Add("kubestead", fmt.Sprintf("%s on %s/%s, at %s", version(), runtime.GOOS, runtime.GOARCH, time.Now().UTC().Format(time.RFC3339)))
	failure = a.inCluster(ctx, func(ctx context.Context, c *cluster.Cluster) (err error) {
		status, err = c.StatusWithEvidence(ctx, report)
		return err
	})
	if failure != nil {
		report.Add("status failed", failure.Error())
	}
	report.Add("the last apply on this computer", lastLog(a.document.Cluster.Metadata.Name+"-apply"))
	return report, status, failure
}

// lastLog is the end of a run's log, or empty if there is none.
func lastLog(name string) string {
	path, err := logPath(name)
	if err != nil {
		return ""
	}
	log, _ := os.ReadFile(path)
	lines := strings.Split(string(log), "\n")
	return strings.Join(lines[max(0, len(lines)-mostLogLines):], "\n")
}
