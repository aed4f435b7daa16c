package guest

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// console is a pseudo-terminal whose output goes to a file. systemd writes to nothing but a terminal.
type console struct {
	terminal *os.File
	drained  chan struct{}
}

func openConsole(log io.Writer) (*console, error) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	terminal, err := openTerminal(int(master.Fd()))
	if err != nil {
		master.Close()
		return nil, fmt.Errorf("opening a console: %w", err)
	}
	c := &console{terminal, make(chan struct{})}
	go func() {
		defer close(c.drained)
		defer master.Close()
		_, _ = io.Copy(log, master) // It ends with EIO, when the terminal's last user has closed it.
	}()
	return c, nil
}

func openTerminal(master int) (*os.File, error) {
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return nil, err
	}
	number, err := unix.IoctlGetInt(master, unix.TIOCGPTN)
	if err != nil {
		return nil, err
	}
	return os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
}

// close waits until all output is in the file.
func (c *console) close() {
	c.terminal.Close()
	<-c.drained
}
