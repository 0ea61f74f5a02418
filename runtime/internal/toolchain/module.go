package toolchain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Module is packages that import only each other and the standard library.
type Module struct {
	files map[string]string
	sum   [sha256.Size]byte

	turn     chan struct{}        // a lock on compiled, for which a wait can be cancelled
	compiled map[string]*archives // by the identity of the toolchain
}

// NewModule returns the module with the given path and source, less its tests.
func NewModule(path string, source fs.FS) (*Module, error) {
	m := &Module{turn: make(chan struct{}, 1), compiled: map[string]*archives{}}
	m.files = map[string]string{"go.mod": fmt.Sprintf("module %s\n\ngo %s\n", path, goVersion)}
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(source, name)
		m.files[name] = string(text)
		return err
	})
	m.sum = sha256.Sum256(fmt.Appendf(nil, "%q", m.files))
	return m, err
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// archives are a compiled module and all that it imports.
type archives struct {
	tools string            // the directory of the compiler and the linker
	files map[string]string // by import path
	saved map[string]string // their contents by name, if no build cache keeps them
}

// save reads the files, so that they outlast their directory.
func (a *archives) save() error {
	a.saved = map[string]string{}
	for path, file := range a.files {
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		a.saved[path+".a"] = string(content)
	}
	return nil
}

// restore writes what was saved to a directory.
func (a *archives) restore(dir string) (*archives, error) {
	copied := &archives{tools: a.tools, files: map[string]string{}}
	for path := range a.files {
		copied.files[path] = filepath.Join(dir, path+".a")
	}
	return copied, writeFiles(dir, a.saved)
}

// exist reports whether the build cache still has them all.
func (a *archives) exist() bool {
	for _, file := range a.files {
		if _, err := os.Stat(file); err != nil {
			return false
		}
	}
	return true
}

func (a *archives) importConfig() string {
	var b strings.Builder
	for path, file := range a.files {
		fmt.Fprintf(&b, "packagefile %s=%s\n", path, file)
	}
	return b.String()
}

// compileShared returns the archives of the module. They last at least as long as dir.
func (g *Go) compileShared(ctx context.Context, dir string) (*archives, error) {
	select {
	case g.module.turn <- struct{}{}:
		defer func() { <-g.module.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	switch a := g.module.compiled[g.identity()]; {
	case a == nil:
	case a.saved != nil:
		return a.restore(filepath.Join(dir, "archives"))
	case a.exist():
		return a, nil
	}
	root := filepath.Join(dir, "module")
	if err := writeFiles(root, g.module.files); err != nil {
		return nil, err
	}
	a, err := g.list(ctx, dir)
	if err != nil { // the user may have no build cache
		if a, err = g.list(ctx, dir, "GOCACHE="+filepath.Join(dir, "cache")); err == nil {
			err = a.save()
		}
	}
	if err != nil {
		return nil, err
	}
	g.module.compiled[g.identity()] = a
	return a, nil
}

func (g *Go) list(ctx context.Context, dir string, settings ...string) (*archives, error) {
	tools, err := g.run(ctx, dir, settings, g.Path, "-C", "module", "env", "GOTOOLDIR")
	if err != nil {
		return nil, err
	}
	const format = "{{if .Export}}archive {{.ImportPath}} {{.Export}}{{end}}"
	output, err := g.run(ctx, dir, settings, g.Path, "-C", "module", "list", "-trimpath", "-gcflags=all=-dwarf=false", // which the linker would drop
		"-export", "-deps", "-f", format, "./...", "math", "sync/atomic")
	a := &archives{tools: tools[strings.LastIndexByte(tools, '\n')+1:], files: map[string]string{}}
	for line := range strings.SplitSeq(output, "\n") {
		if words := strings.SplitN(line, " ", 3); len(words) == 3 && words[0] == "archive" { // else it is a warning
			a.files[words[1]] = words[2]
		}
	}
	return a, err
}
