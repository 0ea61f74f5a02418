package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// output writes to a file, or to standard output if the path is "". A failure to make the text leaves the file alone.
func output(path string, write func(io.Writer) error) error {
	if path == "" {
		return write(os.Stdout)
	}
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}

// replace writes a file so that it is never seen half written, and leaves an older one whole if it fails.
func replace(path string, content []byte) error {
	temp := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%d", filepath.Base(path), os.Getpid())) // which Go ignores
	err := os.WriteFile(temp, content, 0o666)
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // there is a better error to return
	}
	return err
}
