package toolchain

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The versions that are looked for by name. Opaque pointers became the default in the oldest.
const oldestClang, newestClang = 15, 40

var languageLLVM = &Language{
	Trivial: "define ptr @probe(ptr %p) {\n  ret ptr %p\n}\n",
	Advice:  fmt.Sprintf("install clang %d or later, such as Debian's clang-19, or name one in CC", oldestClang),
	flags:   []string{"-Wno-override-module", "-x", "ir", "-"}, kernel: "\n\ndefine void ", verbosity: 2,
}

// FindClang looks up a compiler of LLVM IR: the command if it names a clang, or else the clang with the
// highest version in its name, or else plain clang. It runs nothing, so one that is too old shows only when a build fails.
func FindClang(command string) (*Compiler, error) {
	if !slices.ContainsFunc(strings.Fields(command), namesClang) {
		command = latestClang()
	}
	c, err := Find(command)
	if err != nil {
		return nil, errors.New(command + " was not found; " + languageLLVM.Advice)
	}
	c.Language = languageLLVM
	return c, nil
}

func namesClang(word string) bool {
	return !strings.HasPrefix(word, "-") && strings.Contains(filepath.Base(word), "clang")
}

func latestClang() string {
	for version := newestClang; version >= oldestClang; version-- {
		if path, err := exec.LookPath(fmt.Sprint("clang-", version)); err == nil {
			return path
		}
	}
	return "clang"
}
