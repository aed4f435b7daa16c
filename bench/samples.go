package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

// samples are the seconds that were measured, with the cases in the order that they ran.
type samples []*measured

type measured struct {
	name       string
	ours, peer []float64
}

func (all *samples) read(printed string) error {
	for line := range strings.Lines(printed) {
		var name, side string
		var seconds float64
		if _, err := fmt.Sscan(line, &name, &side, &seconds); err != nil || side != "ours" && side != "peer" {
			return fmt.Errorf("this is no sample: %q", line)
		}
		at := slices.IndexFunc(*all, func(m *measured) bool { return m.name == name })
		if at < 0 {
			at, *all = len(*all), append(*all, &measured{name: name})
		}
		if m := (*all)[at]; side == "ours" {
			m.ours = append(m.ours, seconds)
		} else {
			m.peer = append(m.peer, seconds)
		}
	}
	return nil
}

func (m *measured) compared() bool { return len(m.ours) > 0 && len(m.peer) > 0 }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (all samples) print(w io.Writer) {
	describe := func(values []float64) string {
		if len(values) == 0 {
			return "\t"
		}
		return fmt.Sprintf("%.3g s\t%.3g to %.3g, of %d", median(values), slices.Min(values), slices.Max(values), len(values))
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "CASE\tOURS\tSPREAD\tPEER\tSPREAD\tRATIO")
	for _, m := range all {
		ratio := ""
		if m.compared() {
			ratio = fmt.Sprintf("%.2fx", median(m.peer)/median(m.ours))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", m.name, describe(m.ours), describe(m.peer), ratio)
	}
	table.Flush()
}

// save keeps what the file has of the cases that were not run.
func (all samples) save(path string) error {
	type medians struct {
		Ours float64 `json:"ours"`
		Peer float64 `json:"peer"`
	}
	results := map[string]medians{}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &results)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, m := range all {
		if m.compared() {
			results[m.name] = medians{median(m.ours), median(m.peer)}
		}
	}
	if text, err = json.MarshalIndent(results, "", "  "); err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
