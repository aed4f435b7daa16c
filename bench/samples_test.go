package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestResultsAreMediansAndKeepOtherCases(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.json")
	var first, second samples
	if err := errors.Join(
		first.read("noop ours 9\nnoop peer 9\ninfra ours 1\ninfra peer 2\n"), first.save(path),
		second.read("noop ours 3\nnoop peer 4\nnoop ours 1\nnoop peer 8\nnoop ours 20\nstatus ours 1\n"), second.save(path),
	); err != nil {
		t.Fatal(err)
	}
	saved, _ := os.ReadFile(path)
	if got := strings.Join(strings.Fields(string(saved)), ""); got != `{"infra":{"ours":1,"peer":2},"noop":{"ours":3,"peer":6}}` {
		t.Errorf("got %s", got)
	}
	if first.read("Apply complete!\n") == nil {
		t.Error("other output was taken for a sample")
	}
}
