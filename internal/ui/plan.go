package ui

import (
	"fmt"
	"io"
	"strings"

	"kubestead/internal/engine"
)

// Plan writes a line for each change, in their order, and then their Totals.
func Plan(w io.Writer, changes []engine.Change) {
	if len(changes) == 0 {
		write(w, Totals(changes)+"\n")
		return
	}
	colours := paletteFor(w)
	rows := make([][]string, len(changes))
	for i, c := range changes {
		detail := colours.paint(faint, OneLine(c.Detail))
		if cost := Cost(c.Disruption); cost != "" {
			detail = colours.paint(red, "["+cost+"]") + " " + detail
		}
		rows[i] = []string{colours.paint(tintOf(c.Action), Sign(c.Action)+" "+string(c.Action)), OneLine(c.Kind), OneLine(c.Name), detail}
	}
	write(w, align(rows, columnsOf(w))+"\n"+colours.paint(bold, Totals(changes))+"\n")
}

// Totals counts changes, in a sentence.
func Totals(changes []engine.Change) string {
	if len(changes) == 0 {
		return "No changes."
	}
	counts, disruptive := map[engine.Action]int{}, 0
	for _, c := range changes {
		if counts[c.Action]++; Cost(c.Disruption) != "" {
			disruptive++
		}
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
	return "Plan: " + summary + "."
}

// Sign tells actions apart where there is no colour.
func Sign(action engine.Action) string {
	switch action {
	case engine.Create:
		return "+"
	case engine.Update:
		return "~"
	case engine.Replace:
		return "!"
	}
	return "-"
}

func tintOf(action engine.Action) colour {
	switch action {
	case engine.Create:
		return green
	case engine.Update:
		return yellow
	}
	return red
}

// Cost words a disruption. It is empty for a harmless change.
func Cost(d engine.Disruption) string {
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
