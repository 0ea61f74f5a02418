//go:build unix

package mpi

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// pmiSocket returns the connection to the launcher, if this process has inherited one and MPI has not been given it.
// A process may have the variable without the socket, and a file of its own under that number.
func pmiSocket() (fd int, ok bool) {
	fd, err := strconv.Atoi(os.Getenv("PMI_FD"))
	if err != nil {
		return 0, false
	}
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	_, notSocket := unix.Getsockname(fd)
	return fd, err == nil && flags&unix.FD_CLOEXEC == 0 && notSocket == nil
}

// keepSocketFromChildren lets the launcher learn from its closing that this rank has died.
func keepSocketFromChildren() {
	if fd, ok := pmiSocket(); ok {
		unix.CloseOnExec(fd)
	}
}

// sayHello sends the first line of PMI, and takes the answer out of the way of a later MPI_Init.
func sayHello() {
	const patience = 2000 // milliseconds
	fd, ok := pmiSocket()
	if !ok {
		return
	}
	if _, err := unix.Write(fd, []byte("cmd=init pmi_version=1 pmi_subversion=1\n")); err != nil {
		return
	}
	ready, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		ready, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, patience)
	}
	if ready > 0 {
		_, _ = unix.Read(fd, make([]byte, 256))
	}
}
