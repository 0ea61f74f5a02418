package checkpoint

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"
)

const manifestName = "kiln-checkpoint"

// A generation is the files of one save: its parts, and its draft, which becomes the manifest.
func partName(generation string, rank int) string {
	return fmt.Sprintf("%s-%s.%d", manifestName, generation, rank)
}

func draftName(generation string) string { return manifestName + "-" + generation + ".draft" }

var generationFile = regexp.MustCompile(`^` + manifestName + `-([0-9a-f]{16})\.(\d+|draft)$`)

// generationOf returns "" for a name that is neither a part's nor a draft's.
func generationOf(name string) string {
	if match := generationFile.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// A disk makes all changes to files, so that tests can fail each one.
type disk interface {
	open(path string, flag int) (file, error)
	rename(from, to string) error
	remove(path string) error
}

type file interface {
	io.WriteCloser
	Sync() error
}

type realDisk struct{}

func (realDisk) open(path string, flag int) (file, error) { return os.OpenFile(path, flag, 0o666) }
func (realDisk) rename(from, to string) error             { return os.Rename(from, to) }
func (realDisk) remove(path string) error                 { return os.Remove(path) }

// A directory is where a checkpoint is kept, as one rank sees it.
type directory struct {
	disk
	path string
}

func (d directory) at(name string) string { return filepath.Join(d.path, name) }

// openRegular refuses what could block, or have no end.
func (d directory) openRegular(name string) (f *os.File, size int64, err error) {
	if info, err := os.Stat(d.at(name)); err == nil && !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("its %s is not a regular file", name)
	}
	if f, err = os.Open(d.at(name)); err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, f.Close())
	}
	return f, info.Size(), nil
}

// manifest returns nil if there is none.
func (d directory) manifest() (*manifest, error) {
	f, _, err := d.openRegular(manifestName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(f, maxManifestBytes))
	if err = cmp.Or(err, f.Close()); err != nil {
		return nil, err
	}
	return parseManifest(text)
}

// begin makes room for a new generation, and its draft.
func (d directory) begin() (generation string, err error) {
	if err := d.make(d.path); err != nil {
		return "", err
	}
	if _, err := d.manifest(); err != nil && !errors.Is(err, errDamaged) {
		return "", err
	}
	d.sweep()
	var random [8]byte
	_, _ = rand.Read(random[:]) // it never fails
	generation = fmt.Sprintf("%x", random)
	draft, err := d.open(d.at(draftName(generation)), os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return "", err
	}
	return generation, draft.Close()
}

// make is [os.MkdirAll] for directories that are to outlast a loss of power.
func (d directory) make(path string) error {
	parent := filepath.Dir(filepath.Clean(path))
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := d.make(parent); err != nil {
		return err
	}
	return cmp.Or(os.MkdirAll(path, 0o777), d.sync(parent))
}

// write fills a file, and returns when that and its name are safely stored.
func (d directory) write(name string, flag int, fill func(io.Writer) error) error {
	f, err := d.open(d.at(name), os.O_WRONLY|flag)
	if err != nil {
		return err
	}
	if err = fill(f); err == nil {
		err = f.Sync()
	}
	if err = cmp.Or(err, f.Close()); err != nil {
		return err
	}
	return d.sync(d.path)
}

// sync stores the names in a directory, on the systems that can be asked to.
func (d directory) sync(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := d.open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	if err = f.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return cmp.Or(err, f.Close())
}

// commit makes a generation, whose parts are stored, the checkpoint. It fails if the draft has been swept away.
func (d directory) commit(m *manifest) error {
	draft := draftName(m.Generation)
	text, err := m.text()
	if err == nil {
		err = d.write(draft, 0, func(w io.Writer) error { _, err := w.Write(text); return err })
	}
	if err == nil {
		err = d.rename(d.at(draft), d.at(manifestName))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("its files were removed meanwhile; another job may be saving there")
	} else if err != nil {
		return err
	}
	return d.sync(d.path)
}

// sweep removes the generations other than the checkpoint's. What it cannot remove is left for the next time.
//
// The drafts go before it reads the manifest. No other generation can become the checkpoint after
// that, even if another job is still saving it.
func (d directory) sweep() {
	entries, _ := os.ReadDir(d.path)
	files := map[string][]string{}
	for _, entry := range entries {
		if generation := generationOf(entry.Name()); generation != "" && entry.Type().IsRegular() {
			files[generation] = append(files[generation], entry.Name())
		}
	}
	for generation := range files {
		if err := d.remove(d.at(draftName(generation))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			delete(files, generation)
		}
	}
	m, err := d.manifest()
	if m != nil {
		delete(files, m.Generation)
	}
	if err != nil || len(files) == 0 || d.sync(d.path) != nil { // whoever renamed the manifest may not have lived to store that
		return
	}
	for _, names := range files {
		for _, name := range names {
			_ = d.remove(d.at(name))
		}
	}
}
