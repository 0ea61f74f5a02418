// Package cache keeps compiled kernels on disk, for many processes at once.
//
// An entry is a file named by its key, holding the SHA-256 of the key and the content, and then
// the content. It is written under another name and renamed, and one that does not match its sum
// is a miss.
package cache

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// subdir holds the entries, so that clearing them never touches a file of the user's. Its name
// carries the version of the format.
const subdir = "kernels-v1"

// Bounds on the cache. Past either, the entries that were used least recently go.
const (
	MaxBytes   = 256 << 20
	MaxEntries = 4000
)

// A Cache is a directory that only its user can write.
type Cache struct {
	Dir                  string
	maxBytes, maxEntries int64
}

// Open opens or makes the cache under root, or under the user's cache directory if root is empty.
func Open(root string) (*Cache, error) {
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return nil, err
		}
		root = filepath.Join(user, "kiln")
	}
	dir, err := filepath.Abs(filepath.Join(root, subdir))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() || !private(info) {
		return nil, fmt.Errorf("%s is not a directory that only this user can write, so code from it is not trusted", dir)
	}
	return &Cache{dir, MaxBytes, MaxEntries}, nil
}

func checksum(key string, content []byte) []byte {
	h := sha256.New()
	h.Write([]byte(key))
	h.Write(content)
	return h.Sum(nil)
}

// Get returns the content of an entry, or false if it is missing or damaged.
func (c *Cache) Get(key string) ([]byte, bool) {
	path := filepath.Join(c.Dir, key)
	entry, err := os.ReadFile(path)
	if err != nil || len(entry) < sha256.Size || !bytes.Equal(entry[:sha256.Size], checksum(key, entry[sha256.Size:])) {
		return nil, false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // if this fails, the entry is only evicted sooner
	return entry[sha256.Size:], true
}

// Put stores an entry, and evicts others to stay within the bounds.
func (c *Cache) Put(key string, content []byte) error {
	temp, err := WriteTemp(c.Dir, "", append(checksum(key, content), content...))
	if err != nil {
		return err
	}
	if err := os.Rename(temp, filepath.Join(c.Dir, key)); err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return c.trim(c.maxBytes, c.maxEntries)
}

// Writable returns why no entry can be stored, or nil.
func (c *Cache) Writable() error {
	temp, err := WriteTemp(c.Dir, "", nil)
	if err != nil {
		return err
	}
	return os.Remove(temp)
}

// An Entry is anything that takes room in the cache, and so also a temporary file or folder.
type Entry struct {
	Bytes int64
	path  string
	used  time.Time
}

// Entries returns them with the most recently used first.
func (c *Cache) Entries() ([]Entry, error) {
	files, err := os.ReadDir(c.Dir)
	var entries []Entry
	for _, f := range files {
		info, err := f.Info()
		if err != nil {
			continue // another process has just removed it
		}
		e := Entry{info.Size(), filepath.Join(c.Dir, f.Name()), info.ModTime()}
		if f.IsDir() {
			e.Bytes = sizeUnder(e.path)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return b.used.Compare(a.used) })
	return entries, err
}

// Clear removes every entry.
func (c *Cache) Clear() error { return c.trim(0, 0) }

func (c *Cache) trim(bytes, count int64) error {
	sweep(c.Dir)
	entries, err := c.Entries()
	for _, e := range entries {
		if bytes, count = bytes-e.Bytes, count-1; bytes < 0 || count < 0 {
			err = errors.Join(err, os.RemoveAll(e.path))
		}
	}
	return err
}

// sizeUnder returns the bytes of the files in a folder, which may be changing.
func sizeUnder(dir string) (bytes int64) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(_ string, f fs.DirEntry, err error) error {
		if err == nil && !f.IsDir() {
			if info, err := f.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}
