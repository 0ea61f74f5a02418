package exporter

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestKeptManifest(t *testing.T) {
	kept, err := os.ReadFile("testdata/version1.txt")
	dir := t.TempDir()
	manifest, listed := filepath.Join(dir, manifestName), filepath.Join(dir, "fast", "fast.go")
	if err := errors.Join(err, os.Mkdir(filepath.Dir(listed), 0o700), os.WriteFile(listed, []byte(generatedLine), 0o600)); err != nil {
		t.Fatal(err)
	}
	stale := func(text string) ([]string, error) {
		err := os.WriteFile(manifest, []byte(text), 0o600)
		_, stale, failure := claim(dir, nil)
		return stale, errors.Join(err, failure)
	}
	for _, text := range []string{string(kept), strings.ReplaceAll(string(kept), "\n", "\r\n")} {
		if got, err := stale(text); err != nil || !slices.Equal(got, []string{listed, manifest}) {
			t.Errorf("%q leaves %v stale, with the error %v", text, got, err)
		}
	}
	if _, err := stale(strings.Replace(string(kept), "version 1", "version 2", 1)); err == nil || !strings.Contains(err.Error(), "has version 2") {
		t.Errorf("a later version gives the error %v", err)
	}
}
