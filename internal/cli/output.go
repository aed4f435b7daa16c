package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"kubestead/internal/host"
	"kubestead/internal/redact"
	"kubestead/internal/ui"
)

// addOutputFlag lets -o choose among formats.
func (a *app) addOutputFlag(flags *pflag.FlagSet, formats ...string) {
	choices := strings.Join(formats[:len(formats)-1], ", ") + " or " + formats[len(formats)-1]
	flags.FuncP("output", "o", "the result's `FORMAT`: "+choices, func(format string) error {
		if a.output = format; !slices.Contains(formats, format) {
			return errors.New("it must be " + choices)
		}
		return nil
	})
}

// result prints a value as JSON if that was asked for, and otherwise calls text.
func (a *app) result(value any, text func(io.Writer)) error {
	switch {
	case a.output == "json":
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	case ui.IsTerminal(a.stdout): // text asks it for its width
		text(a.stdout)
		return nil
	}
	buffer := bufio.NewWriter(a.stdout) // It keeps the first error.
	text(buffer)
	return buffer.Flush()
}

func (a *app) note(format string, args ...any) { sayf(a.stderr, format, args...) }

// sayf writes a sentence that fits the window. Parts of it may be a cloud's or a node's own words.
func sayf(w io.Writer, format string, args ...any) {
	ui.Note(w, redact.Printable(fmt.Sprintf(format, args...)))
}

// list writes a heading and its items, or nothing.
func list(w io.Writer, heading string, items []string) {
	if len(items) == 0 {
		return
	}
	ui.Note(w, heading)
	for _, item := range items {
		ui.Note(w, "  "+ui.OneLine(item))
	}
	fmt.Fprintln(w)
}

// commandLine is another command on the same cluster.
func (a *app) commandLine(args ...string) string {
	args = append([]string{"kubestead"}, args...)
	for _, flag := range [][2]string{{"-f", a.source.File}, {"--patch", a.source.Patch}, {"--cluster", a.source.Cluster}} {
		if flag[1] != "" && flag != [2]string{"-f", defaultFile} {
			args = append(args, flag[:]...)
		}
	}
	return host.Quote(args...)
}

func joined(addresses []netip.Addr) string {
	texts := make([]string, len(addresses))
	for i, address := range addresses {
		texts[i] = address.String()
	}
	return strings.Join(texts, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func day(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Format(time.DateOnly)
}
