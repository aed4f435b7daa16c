package host

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/term"
)

// Attach runs a command line as the login user, or a shell if it is empty, and
// returns its exit status. A shell gets a terminal if stdin is one.
func (h *Host) Attach(ctx context.Context, command string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	session, err := h.session(ctx)
	if err != nil {
		return 0, err
	}
	defer session.Close()
	defer context.AfterFunc(ctx, func() { _ = session.Close() })()
	session.Stdout, session.Stderr = stdout, stderr
	// With a pipe the session ends with the command, and not with our standard input.
	input, err := session.StdinPipe()
	if err != nil {
		return 0, err
	}

	if command != "" {
		err = session.Start(command)
	} else {
		if file, ok := stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			restore, err := shareTerminal(ctx, session, int(file.Fd()))
			if err != nil {
				return 0, err
			}
			defer restore()
		}
		err = session.Shell()
	}
	if err != nil {
		return 0, err
	}
	go func() {
		_, _ = io.Copy(input, stdin)
		_ = input.Close()
	}()
	err = session.Wait()
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return exit.ExitStatus(), nil
	}
	return 0, cmp.Or(context.Cause(ctx), err)
}

// shareTerminal gives the session a terminal like ours, and hands it every key.
func shareTerminal(ctx context.Context, session *ssh.Session, fd int) (restore func(), _ error) {
	width, height, err := term.GetSize(fd)
	if err != nil {
		return nil, err
	}
	if err := session.RequestPty(cmp.Or(os.Getenv("TERM"), "xterm"), height, width, nil); err != nil {
		return nil, err
	}
	before, err := term.MakeRaw(fd)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	// Polling follows resizes on every system; Windows has no signal for them.
	go func() {
		for ctx.Err() == nil {
			time.Sleep(250 * time.Millisecond)
			if w, h, err := term.GetSize(fd); err == nil && (w != width || h != height) {
				width, height = w, h
				_ = session.WindowChange(h, w)
			}
		}
	}()
	return func() {
		stop()
		_ = term.Restore(fd, before)
	}, nil
}
