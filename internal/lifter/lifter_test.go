package lifter

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestOutsideAModule(t *testing.T) {
	if _, err := Lift(t.Context(), t.TempDir(), "."); err == nil || !strings.HasPrefix(err.Error(), "go: go.mod file not found") {
		t.Errorf("got %v", err)
	}
}

func TestRefusals(t *testing.T) {
	const dir, name = "testdata/refused", "refused.go"
	_, err := Lift(t.Context(), dir, ".")
	if err == nil {
		t.Fatal("nothing was refused")
	}
	source, readErr := os.ReadFile(dir + "/" + name)
	if readErr != nil {
		t.Fatal(readErr)
	}
	got, annotation := strings.Split(err.Error(), "\n"), regexp.MustCompile(` // (.*?): (.*)`)
	for i, line := range strings.Split(string(source), "\n") {
		want := annotation.FindStringSubmatch(line)
		if want == nil {
			continue
		}
		at := fmt.Sprintf("%s:%d:%d: ", name, i+1, strings.Index(line, want[1])+1)
		before := len(got)
		if got = slices.DeleteFunc(got, func(e string) bool { return strings.HasPrefix(e, at) && strings.Contains(e, want[2]) }); len(got) != before-1 {
			t.Errorf("want %s... %s", at, want[2])
		}
	}
	for _, e := range got {
		t.Errorf("unexpected: %s", e)
	}
}
