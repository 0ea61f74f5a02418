//go:build unix

package mpi

import (
	"strconv"
	"syscall"
)

// keepFromChildren is for the connection to the launcher, which learns that a rank has died when that closes.
func keepFromChildren(descriptor string) {
	if fd, err := strconv.Atoi(descriptor); err == nil {
		syscall.CloseOnExec(fd)
	}
}
