package cache

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A process that is killed cannot remove its temporary files. They all have this prefix, and none is
// needed for as long as this age, since a compiler gets five minutes. So a later process can.
const (
	tempPrefix = "kiln-temp-"
	abandoned  = time.Hour
)

// TempDir makes a folder to build in, under parent or else [os.TempDir], and clears away those that were abandoned there.
func TempDir(parent string) (string, error) {
	parent, err := filepath.Abs(cmp.Or(parent, os.TempDir())) // tools run in other directories
	if err != nil {
		return "", err
	}
	sweep(parent)
	return os.MkdirTemp(parent, tempPrefix)
}

// WriteTemp writes a new temporary file whose name ends with the suffix, and returns its path.
func WriteTemp(dir, suffix string, content []byte) (string, error) {
	f, err := os.CreateTemp(dir, tempPrefix+"*"+suffix)
	if err != nil {
		return "", err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), nil
}

// sweep removes this user's abandoned files from dir. Whatever it cannot remove is left for the next time.
func sweep(dir string) {
	files, _ := os.ReadDir(dir)
	for _, f := range files {
		if !strings.HasPrefix(f.Name(), tempPrefix) {
			continue
		}
		if info, err := f.Info(); err == nil && private(info) && time.Since(info.ModTime()) > abandoned {
			_ = os.RemoveAll(filepath.Join(dir, f.Name()))
		}
	}
}
