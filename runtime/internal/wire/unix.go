//go:build linux || darwin

package wire

import (
	"errors"
	"io"
	"syscall"
)

// Unsupported returns why this system cannot run workers, or nil.
func Unsupported() error { return nil }

// Pair returns the two ends of a new connection.
func Pair() (a, b Conn, err error) {
	syscall.ForkLock.RLock() // a child that inherited an end would keep the connection open
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return 0, 0, err
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return Conn(ends[0]), Conn(ends[1]), nil
}

// Send sends a message, and a duplicate of a file descriptor unless that is [NoFile].
func (c Conn) Send(m Message, file int) error {
	var rights []byte
	if file != NoFile {
		rights = syscall.UnixRights(file)
	}
	for rest := m.bytes(); len(rest) > 0; {
		switch n, err := syscall.SendmsgN(int(c), rest, rights, nil, 0); {
		case err == nil:
			rest, rights = rest[n:], nil
		case !errors.Is(err, syscall.EINTR):
			return err
		}
	}
	return nil
}

// Receive waits for a message. Its file, if it has one, is the caller's to close.
func (c Conn) Receive() (m Message, file int, err error) {
	var rights [32]byte
	file = NoFile
	for rest := m.bytes(); len(rest) > 0; {
		n, rightsBytes, _, _, err := syscall.Recvmsg(int(c), rest, rights[:], 0)
		switch {
		case errors.Is(err, syscall.EINTR):
			continue
		case err != nil:
			return m, file, err
		case n == 0:
			return m, file, io.EOF
		case rightsBytes > 0:
			file = fileIn(rights[:rightsBytes])
		}
		rest = rest[n:]
	}
	return m, file, nil
}

func fileIn(rights []byte) int {
	if messages, _ := syscall.ParseSocketControlMessage(rights); len(messages) == 1 {
		if files, _ := syscall.ParseUnixRights(&messages[0]); len(files) == 1 {
			return files[0]
		}
	}
	return NoFile
}

// Close closes this end, which ends the other's Receive.
func (c Conn) Close() { CloseFile(int(c)) }

// CloseFile closes a file descriptor.
func CloseFile(file int) { _ = syscall.Close(file) } // it is closed even if this fails

// Map maps the first bytes of a file, to be shared with another process.
func Map(file, bytes int) ([]byte, error) {
	return syscall.Mmap(file, 0, bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
}

// Unmap undoes [Map].
func Unmap(area []byte) { _ = syscall.Munmap(area) } // fails only for nil
