package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln/internal/exporter"
	"github.com/kiln-dsl/kiln/internal/lifter"
)

func genCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "gen [PACKAGE...]",
		Short: "Write the staged twins of marked functions, and compile marked functions ahead of time",
		Long: "Gen is for go generate. It writes a staged twin of each function that is marked //kiln:lift, and compiles\n" +
			"each that is marked //kiln:export ahead of time. The package is that of the current folder, unless some are named.",
		RunE: func(cmd *cobra.Command, patterns []string) error {
			if len(patterns) == 0 {
				patterns = []string{"."}
			}
			files, err := generate(cmd.Context(), patterns)
			if err != nil {
				return fmt.Errorf("nothing was generated:\n%w", err) // so that each position starts a line
			}
			return update(files, check)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, but fail if any output is missing or stale")
	return cmd
}

// generate returns what each file should hold, or nil for one that should not exist.
func generate(ctx context.Context, patterns []string) (map[string][]byte, error) {
	packages, err := lifter.Lift(ctx, ".", patterns...)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, p := range packages {
		maps.Copy(files, p.Twins)
	}
	for _, p := range packages { // each after those that it imports
		if !p.Named {
			continue
		}
		exports, stale, err := exporter.Generate(ctx, p.Dir, files)
		if err != nil {
			return nil, err
		}
		maps.Copy(files, exports)
		for _, path := range stale {
			files[path] = nil
		}
	}
	return files, nil
}

// update makes the files so, or if it only checks, fails for those that are not.
func update(files map[string][]byte, check bool) error {
	here, _ := os.Getwd() // without it, paths stay whole
	var errs []error
	for _, path := range slices.Sorted(maps.Keys(files)) {
		want := files[path]
		old, err := os.ReadFile(path)
		if near, err := filepath.Rel(here, path); err == nil {
			path = near
		}
		switch missing := errors.Is(err, os.ErrNotExist); {
		case missing && want == nil, err == nil && want != nil && (bytes.Equal(old, want) || bytes.Equal(bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n")), want)): // as Git may check it out
		case check && missing:
			errs = append(errs, fmt.Errorf("%s is missing; run kiln gen", path))
		case check:
			errs = append(errs, fmt.Errorf("%s is stale; run kiln gen", path))
		case want == nil:
			errs = append(errs, remove(path))
		default:
			errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o777), replace(path, want))
		}
	}
	return errors.Join(errs...)
}

// remove removes a file, and the folders below this one that it leaves empty.
func remove(path string) error {
	err := os.Remove(path)
	for dir := filepath.Dir(path); dir != "." && filepath.IsLocal(dir) && syscall.Rmdir(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return err
}
