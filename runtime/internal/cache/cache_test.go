package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestLeastRecentlyUsedGoesFirst(t *testing.T) {
	for name, bound := range map[string]func(*Cache){
		"entries": func(c *Cache) { c.maxEntries = 2 },
		"bytes":   func(c *Cache) { c.maxBytes = 2500 },
	} {
		t.Run(name, func(t *testing.T) {
			c, err := Open(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			bound(c)
			for i, key := range []string{"used", "unused", "new"} {
				c.Get("used")
				if err := c.Put(key, make([]byte, 1000)); err != nil {
					t.Fatal(err)
				}
				if err := os.Chtimes(filepath.Join(c.Dir, key), time.Time{}, time.Unix(int64(i+1), 0)); err != nil {
					t.Fatal(err)
				}
			}
			for key, want := range map[string]bool{"used": true, "unused": false, "new": true} {
				if _, ok := c.Get(key); ok != want {
					t.Errorf("%s is kept: %v", key, ok)
				}
			}
		})
	}
}

func TestEntryUnderAnotherKeyIsAMiss(t *testing.T) {
	c, err := Open(t.TempDir())
	if err == nil {
		err = c.Put("a", []byte("code"))
	}
	if err == nil {
		err = os.Rename(filepath.Join(c.Dir, "a"), filepath.Join(c.Dir, "b"))
	}
	if err != nil {
		t.Fatal(err)
	}
	if content, ok := c.Get("b"); ok {
		t.Errorf("got %q", content)
	}
}
