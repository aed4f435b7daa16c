package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/crypto/ssh"

	"kubestead/internal/engine"
	"kubestead/internal/redact"
)

// ExitTemporary is the status by which a script asks to be run again (EX_TEMPFAIL).
const ExitTemporary = 75

const errorLines = 12

// ExitError is a script's failure, with the end of what it wrote to standard
// error. Standard output is left out, since it may hold keys.
type ExitError struct {
	Status int
	Stderr string
}

func (e *ExitError) Error() string {
	lines := strings.Split(strings.TrimSpace(redact.Text(e.Stderr)), "\n")
	lines = lines[max(0, len(lines)-errorLines):]
	return fmt.Sprintf("exit status %d:\n  %s", e.Status, strings.Join(lines, "\n  "))
}

// Run runs a script as root and returns its standard output. The script travels
// on standard input, so it may hold secrets.
func (h *Host) Run(ctx context.Context, s *Script) (string, error) {
	var stdout strings.Builder
	if err := h.Stream(ctx, s, &stdout); err != nil {
		return "", err
	}
	return stdout.String(), nil
}

// Stream is Run for output that is too large to hold. If stdout fails, it ends with that error.
func (h *Host) Stream(ctx context.Context, s *Script, stdout io.Writer) error {
	writing, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// The braces make the shell read all of it before it starts: half a script never runs.
	script := strings.NewReader("{\nprintf '\\0'\n" + prelude + s.String() + "} </dev/null\n")
	err := h.exec(writing, []string{"-s"}, script, &scriptOutput{to: watchedWriter{stdout, fail}})
	if ctx.Err() == nil && writing.Err() != nil {
		return context.Cause(writing)
	}
	return err
}

// scriptOutput drops all up to the zero byte that a script prints first. That is the login shell's, whose startup files may print anything.
type scriptOutput struct {
	to    io.Writer
	begun bool
}

func (o *scriptOutput) Write(p []byte) (int, error) {
	own := p
	if !o.begun {
		_, own, o.begun = bytes.Cut(p, []byte{0})
	}
	n, err := o.to.Write(own)
	return len(p) - len(own) + n, err
}

// watchedWriter reports its failure at once. The session would only stop reading,
// and then wait for ever for a script that cannot get rid of its output.
type watchedWriter struct {
	io.Writer
	fail func(error)
}

func (w watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.fail(err)
	}
	return n, err
}

// Feed runs a script as root with data on its standard input. Such a script is
// visible in the process list, so it holds no secret. It must cope with data that
// ends early.
func (h *Host) Feed(ctx context.Context, s *Script, data io.Reader) error {
	source := &watchedReader{Reader: data, failed: make(chan error, 1)}
	err := h.exec(ctx, []string{"-c", prelude + s.String()}, source, io.Discard)
	select {
	case cause := <-source.failed:
		return cause
	default:
		return err
	}
}

// watchedReader keeps the source's own error apart from the connection's.
type watchedReader struct {
	io.Reader
	failed chan error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && err != io.EOF {
		r.failed <- err
		return 0, io.EOF
	}
	return n, err
}

func (h *Host) exec(ctx context.Context, shellArgs []string, stdin io.Reader, stdout io.Writer) error {
	session, err := h.session(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	var stderr bytes.Buffer
	session.Stdin, session.Stdout, session.Stderr = stdin, stdout, &stderr
	command := append([]string{"/bin/sh"}, shellArgs...)
	if h.target.User != "root" {
		command = append([]string{"sudo", "-n"}, command...)
	}

	finished := make(chan error, 1)
	go func() { finished <- session.Run(Quote(command...)) }()
	select {
	case err = <-finished:
	case <-ctx.Done():
		return ctx.Err()
	}
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		err = &ExitError{Status: exit.ExitStatus(), Stderr: stderr.String()}
		if exit.ExitStatus() == ExitTemporary {
			err = engine.Passing(err)
		}
		return err
	}
	if err != nil {
		return engine.NotYet("the SSH connection broke: %w", err)
	}
	return nil
}

func (h *Host) session(ctx context.Context) (*ssh.Session, error) {
	client, err := h.connected(ctx)
	if err != nil {
		return nil, err
	}
	session, err := client.NewSession()
	if err != nil {
		return nil, engine.NotYet("opening an SSH session: %w", err)
	}
	return session, nil
}

// Questions maps names to shell code, which must be constants of the program or Quoted.
type Questions map[string]string

// Ask runs each question in one round trip, and returns what each printed
// without the space around it. A question that fails has printed what it could.
func (h *Host) Ask(ctx context.Context, questions Questions) (map[string]string, error) {
	var s Script
	for name, code := range questions {
		s.Command("printf", `\0%s\0`, name)
		s.Shell("{ " + code + "\n} 2>/dev/null || true")
	}
	printed, err := h.Run(ctx, &s)
	if err != nil {
		return nil, err
	}
	answers := make(map[string]string, len(questions))
	for fields := strings.Split(printed, "\x00")[1:]; len(fields) >= 2; fields = fields[2:] {
		answers[fields[0]] = strings.TrimSpace(fields[1])
	}
	return answers, nil
}
