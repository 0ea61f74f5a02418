package process

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// memoryFile returns a file of zeros that is in no file system.
func memoryFile(bytes int) (*os.File, error) {
	fd, err := unix.MemfdCreate("kiln", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "shared memory")
	if err := file.Truncate(int64(bytes)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
