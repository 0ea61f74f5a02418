package toolchain

import (
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestStackIsBounded(t *testing.T) {
	for _, name := range []string{"gcc", "clang"} {
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, name)
			cc, err := Find(name)
			if err != nil {
				t.Fatal(err)
			}
			for bytes, allowed := range map[string]bool{"1000": true, "2000000": false} {
				_, err := cc.Build(t.Context(), t.TempDir(), "void f(void (*g)(char *)) { char room["+bytes+"]; g(room); }\n")
				if allowed != (err == nil) || err != nil && !strings.Contains(err.Error(), "frame") {
					t.Errorf("a frame of %s bytes gave the error %v", bytes, err)
				}
			}
		})
	}
}

func TestKey(t *testing.T) {
	testenv.Need(t, "cc")
	plain, _ := Find("cc")
	withFlag, _ := Find("cc -g")
	if key := plain.Key("a"); key != plain.Key("a") || key == plain.Key("b") || key == withFlag.Key("a") {
		t.Error("the key does not follow the source and the command")
	}
}

func TestTheCommandMayNameALevel(t *testing.T) {
	for arg, level := range map[string]string{"-g": "-O2", "-O0": "-O0", "-O3": "-O3", "-Ofast": "-O2"} {
		c := &Compiler{Language: languageC, args: []string{arg}}
		if flags := c.flags(""); !slices.Contains(flags, level) {
			t.Errorf("%s gives %q, without %s", arg, flags, level)
		}
	}
}
