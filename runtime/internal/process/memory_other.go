//go:build !linux

package process

import (
	"errors"
	"os"
)

// memoryFile returns a file of zeros that has no name. They are written now, because a full disk
// would later be a fault rather than an error.
func memoryFile(bytes int) (*os.File, error) {
	file, err := os.CreateTemp("", "kiln-shared-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		_, err = file.Write(make([]byte, bytes))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
