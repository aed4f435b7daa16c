package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// The control socket takes one request for each connection. Namespaces travel as a process's descriptor, since
// a PID means nothing in another PID namespace.

type request struct {
	Stop bool
	// Guest is the server to enter. Left out, it is the outside.
	Guest string
}

type reply struct {
	Error string
	Env   []string
	// Namespaces are the CLONE_NEW* flags to enter, of the process whose descriptor comes along.
	Namespaces int
}

var errNotRunning = errors.New("is not up")

// withControlAddress gets round the limit of 108 bytes on a socket's path.
func (d dir) withControlAddress(f func(*net.UnixAddr) error) error {
	handle, err := os.Open(string(d))
	if err != nil {
		return err
	}
	defer handle.Close()
	return f(&net.UnixAddr{Net: "unixpacket", Name: fmt.Sprintf("/proc/self/fd/%d/%s", handle.Fd(), controlFile)})
}

func (d dir) listen() (socket *net.UnixListener, err error) {
	err = d.withControlAddress(func(address *net.UnixAddr) error {
		if socket, err = net.ListenUnix(address.Net, address); err == nil {
			socket.SetUnlinkOnClose(false)
		}
		return err
	})
	return socket, err
}

// ask returns the reply, and the descriptor of a process if one came along.
func (d dir) ask(r request) (answer reply, process *os.File, err error) {
	var conn *net.UnixConn
	err = d.withControlAddress(func(address *net.UnixAddr) error {
		conn, err = net.DialUnix(address.Net, nil, address)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ECONNREFUSED) {
		return answer, nil, fmt.Errorf("the sandbox %q %w; start it with: kubestead-sandbox up --name %[1]s", d.name(), errNotRunning)
	} else if err != nil {
		return answer, nil, err
	}
	defer conn.Close()
	if err := json.NewEncoder(conn).Encode(r); err != nil {
		return answer, nil, err
	}
	body, rights := make([]byte, 64<<10), make([]byte, unix.CmsgSpace(4))
	n, rightsLen, _, _, err := conn.ReadMsgUnix(body, rights)
	if err == nil {
		err = json.Unmarshal(body[:n], &answer)
	}
	if err != nil {
		return answer, nil, fmt.Errorf("the sandbox %q did not answer: %w", d.name(), err)
	}
	if answer.Error != "" {
		return answer, nil, errors.New(answer.Error)
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:rightsLen])
	if len(messages) == 0 {
		return answer, nil, err
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return answer, nil, err
	}
	return answer, os.NewFile(uintptr(fds[0]), "process"), nil
}

// serveControl returns once it has answered a request to stop. enter gives a reply, and the PID of a process or 0.
func serveControl(socket *net.UnixListener, enter func(guest string) (reply, int, error)) error {
	for {
		conn, err := socket.AcceptUnix()
		if err != nil {
			return err
		}
		var r request
		if json.NewDecoder(conn).Decode(&r) == nil {
			answer, pid, err := enter(r.Guest)
			send(conn, answer, pid, err)
		}
		conn.Close()
		if r.Stop {
			return nil
		}
	}
}

func send(conn *net.UnixConn, answer reply, pid int, err error) {
	var rights []byte
	if err == nil && pid != 0 {
		var process int
		if process, err = unix.PidfdOpen(pid, 0); err == nil {
			defer unix.Close(process)
			rights = unix.UnixRights(process)
		}
	}
	if err != nil {
		answer = reply{Error: err.Error()}
	}
	body, _ := json.Marshal(answer)                // It is plain data.
	_, _, _ = conn.WriteMsgUnix(body, rights, nil) // The client may have left.
}
