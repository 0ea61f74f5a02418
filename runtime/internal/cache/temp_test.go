package cache

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln/internal/testkit"
)

func temporaries(dir string) []string {
	return testkit.Must(filepath.Glob(filepath.Join(dir, tempPrefix+"*")))
}

func age(t *testing.T, paths ...string) {
	for _, path := range paths {
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-2*abandoned)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWritersThatAreKilled(t *testing.T) {
	const variable = "KILN_TEST_WRITE_TO"
	content := bytes.Repeat([]byte("kiln"), 1<<18)
	if root := os.Getenv(variable); root != "" {
		c := testkit.Must(Open(root))
		testkit.Must(0, c.Put("key", content))
		fmt.Println()
		for parent := os.Getppid(); os.Getppid() == parent; {
			testkit.Must(0, c.Put("key", content))
		}
		return
	}

	root := t.TempDir()
	c := testkit.Must(Open(root))
	whole := func() {
		if got, _ := c.Get("key"); !bytes.Equal(got, content) {
			t.Fatalf("the entry has %d bytes, want %d", len(got), len(content))
		}
	}
	for len(temporaries(c.Dir)) == 0 { // until one has died in the middle of a write
		var writers []*exec.Cmd
		for range 8 {
			w := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			w.Env = append(os.Environ(), variable+"="+root)
			begun := testkit.Must(w.StdoutPipe())
			testkit.Must(0, w.Start())
			testkit.Must(begun.Read(make([]byte, 1)))
			writers = append(writers, w)
		}
		for _, w := range writers {
			whole()
			testkit.Must(0, w.Process.Kill())
			_ = w.Wait() // it says that it was killed
		}
	}
	whole()
	age(t, temporaries(c.Dir)...)
	testkit.Must(0, c.Put("other", nil))
	if left := temporaries(c.Dir); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

func TestAbandonedBuildCountsTowardsTheBound(t *testing.T) {
	c := testkit.Must(Open(t.TempDir()))
	c.maxBytes = 50_000
	build := testkit.Must(TempDir(c.Dir))
	testkit.Must(WriteTemp(build, ".o", make([]byte, 40_000)))
	testkit.Must(0, os.Chtimes(build, time.Time{}, time.Now().Add(-time.Minute)))
	for i, key := range []string{"fits", "does not fit"} {
		testkit.Must(0, c.Put(key, make([]byte, 6000)))
		if left := len(temporaries(c.Dir)); left != 1-i {
			t.Errorf("after an entry that %s, %d builds are left", key, left)
		}
	}
}

func TestSweepSparesAllElse(t *testing.T) {
	dir := t.TempDir()
	old, young, users := testkit.Must(TempDir(dir)), testkit.Must(TempDir(dir)), filepath.Join(dir, "kiln-notes")
	testkit.Must(0, os.WriteFile(users, nil, 0o600))
	age(t, old, users)
	testkit.Must(TempDir(dir))
	for path, want := range map[string]bool{old: false, young: true, users: true} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s is kept: %v", path, !want)
		}
	}
}
