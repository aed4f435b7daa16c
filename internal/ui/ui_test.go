package ui

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"kubestead/internal/engine"
)

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTableAlignsWideTextAndDisarmsEscapes(t *testing.T) {
	var out strings.Builder
	Table(&out, []string{"NAME", "STATE"}, [][]string{{"東京-1", "up"}, {"a", "two\nlines\x1b[2J"}, {"b", ""}})
	wantText(t, out.String(), `
NAME    STATE
東京-1  up
a       two lines [2J
b
`)
}

func TestPlan(t *testing.T) {
	var out strings.Builder
	Plan(&out, nil)
	Plan(&out, []engine.Change{
		{Action: engine.Create, Kind: "security group", Name: "demo", Disruption: engine.Harmless},
		{Action: engine.Create, Kind: "server", Name: "demo-cp-1", Disruption: engine.Harmless, Detail: "m1.large"},
		{Action: engine.Delete, Kind: "server", Name: "demo-workers-2", Disruption: engine.Deletes, Detail: "scaled down"},
	})
	wantText(t, out.String(), `
No changes.
+ create  security group  demo
+ create  server          demo-cp-1       m1.large
- delete  server          demo-workers-2  [deletes the node] scaled down

Plan: 2 to create, 1 to delete; 1 disruptive.
`)
}

func TestConfirmTakesOneLineEachTime(t *testing.T) {
	in := strings.NewReader("y\n YES \r\n\nno\nyesterday\n")
	for i, want := range []bool{true, true, false, false, false, false} {
		if got, err := Confirm(t.Context(), in, io.Discard, "Go on?"); got != want || err != nil {
			t.Errorf("answer %d is %v, %v", i, got, err)
		}
	}
}

func TestConfirmCanBeInterrupted(t *testing.T) {
	in, silent := io.Pipe()
	defer silent.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err := Confirm(ctx, in, io.Discard, "Go on?"); got || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestANarrowWindowGetsWholeWords(t *testing.T) {
	header, rows := []string{"NODE", "STATE"}, [][]string{{"demo-workers-1", "waits for the cloud controller"}}
	wantText(t, table(header, rows, false, 46), `
NODE            STATE
demo-workers-1  waits for the cloud controller
`)
	wantText(t, table(header, rows, false, 32), `
NODE   demo-workers-1
STATE  waits for the cloud
       controller
`)
	wantText(t, align(rows, 30), `
demo-workers-1
      waits for the cloud
      controller
`)
}

func TestANoteMayHaveABlankLineWiderThanTheWindow(t *testing.T) {
	wantText(t, note("the cloud answered with a page of its own:\n"+strings.Repeat(" ", 40)+"\n  <html>", 30), `
the cloud answered with a
  page of its own:

  <html>
`)
}
