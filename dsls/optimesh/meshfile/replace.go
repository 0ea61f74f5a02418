package meshfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// replace writes a file so that it is never seen half written, and leaves an older one whole if it fails.
// Write may ignore the errors of its writer, which keeps the first.
func replace(path string, write func(*bufio.Writer) error) error {
	target, mode := path, fs.FileMode(0o666)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	if old, err := os.Stat(target); err == nil {
		if mode = old.Mode(); !mode.IsRegular() {
			return fmt.Errorf("cannot write %s, which is not a plain file", path)
		}
	}
	temp := filepath.Join(filepath.Dir(target), ".kiln-"+rand.Text())
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err)) // without the temporary name
	}
	w := bufio.NewWriterSize(f, 64<<10)
	if err = errors.Join(write(w), w.Flush(), f.Sync(), f.Close()); err == nil {
		err = os.Rename(temp, target)
	}
	if err != nil {
		_ = os.Remove(temp) // there is a better error to return
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
