package ui

import (
	"fmt"
	"io"
	"strings"

	"kubestead/internal/engine"
)

// Plan writes a line for each change, in their order, and then counts them. Without any it says "No changes."
func Plan(w io.Writer, changes []engine.Change) {
	if len(changes) == 0 {
		write(w, "No changes.\n")
		return
	}
	colours := paletteFor(w)
	counts, disruptive := map[engine.Action]int{}, 0
	rows := make([][]string, len(changes))
	for i, c := range changes {
		counts[c.Action]++
		sign, tint := markOf(c.Action)
		detail := colours.paint(faint, OneLine(c.Detail))
		if cost := costOf(c.Disruption); cost != "" {
			disruptive++
			detail = colours.paint(red, "["+cost+"]") + " " + detail
		}
		rows[i] = []string{colours.paint(tint, sign+" "+string(c.Action)), OneLine(c.Kind), OneLine(c.Name), detail}
	}

	var totals []string
	for _, action := range []engine.Action{engine.Create, engine.Update, engine.Replace, engine.Delete} {
		if counts[action] > 0 {
			totals = append(totals, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	summary := strings.Join(totals, ", ")
	if disruptive > 0 {
		summary += fmt.Sprintf("; %d disruptive", disruptive)
	}
	write(w, align(rows)+"\n"+colours.paint(bold, "Plan: "+summary+".")+"\n")
}

func markOf(action engine.Action) (string, colour) {
	switch action {
	case engine.Create:
		return "+", green
	case engine.Update:
		return "~", yellow
	case engine.Replace:
		return "!", red
	}
	return "-", red
}

func costOf(d engine.Disruption) string {
	switch d {
	case engine.Restarts:
		return "restarts"
	case engine.Drains:
		return "drains the node"
	case engine.Deletes:
		return "deletes the node"
	}
	return ""
}
