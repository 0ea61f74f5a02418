package toolchain

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestFindClang(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("programs have other names there")
	}
	for _, test := range []struct{ installed, command, want string }{
		{"clang clang-14 clang-15 clang-19", "", "clang-19"},
		{"clang clang-14", "", "clang"},
		{"gcc clang-15", "gcc --sysroot=/opt/clang", "clang-15"},
		{"clang clang-19", "clang -g", "clang"},
		{"ccache clang-19", "ccache clang-19", "ccache"},
		{"gcc", "gcc", ""},
		{"clang-19", "clang-18", ""},
	} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		for name := range strings.FieldsSeq(test.installed) {
			if err := os.WriteFile(filepath.Join(dir, name), nil, 0o700); err != nil {
				t.Fatal(err)
			}
		}
		switch c, err := FindClang(test.command); {
		case err != nil && (test.want != "" || !strings.Contains(err.Error(), "install clang 15")):
			t.Errorf("%+v: %v", test, err)
		case err == nil && filepath.Base(c.Path) != test.want:
			t.Errorf("%+v: found %s", test, c.Path)
		}
	}
}
