package ui

import (
	"context"
	"errors"
	"io"
	"strings"
)

// Confirm asks a question, adding " [y/N] ", and reads one line. Only y or yes agrees; the end of the input declines.
func Confirm(ctx context.Context, in io.Reader, out io.Writer, question string) (bool, error) {
	write(out, question+" [y/N] ")
	type reply struct {
		line string
		err  error
	}
	replies := make(chan reply, 1)
	// A read of a terminal cannot be interrupted, so after Ctrl-C this one is left behind.
	go func() {
		line, err := readLine(in)
		replies <- reply{line, err}
	}()
	select {
	case <-ctx.Done():
		write(out, "\n")
		return false, context.Cause(ctx)
	case r := <-replies:
		if errors.Is(r.err, io.EOF) {
			write(out, "\n")
		} else if r.err != nil {
			return false, r.err
		}
		answer := strings.ToLower(strings.TrimSpace(r.line))
		return answer == "y" || answer == "yes", nil
	}
}

// readLine reads a byte at a time, to leave the next line to the next question.
func readLine(in io.Reader) (string, error) {
	var line []byte
	var b [1]byte
	for {
		if _, err := io.ReadFull(in, b[:]); err != nil || b[0] == '\n' {
			return string(line), err
		}
		line = append(line, b[0])
	}
}
