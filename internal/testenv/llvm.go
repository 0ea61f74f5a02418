package testenv

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// The programs of the LLVM release that CI installs.
const (
	Clang = "clang-19"
	Opt   = "opt-19"
)

// FindLLVM returns an error unless both are on the PATH.
func FindLLVM() error {
	_, noClang := exec.LookPath(Clang)
	_, noOpt := exec.LookPath(Opt)
	return errors.Join(noClang, noOpt)
}

// NeedLLVM acts as [SkipIfQuick] and [Need].
func NeedLLVM(t testing.TB) {
	t.Helper()
	SkipIfQuick(t, "it needs LLVM")
	Require(t, FindLLVM())
}

// VerifyLLVM returns what LLVM's verifier has against a module.
func VerifyLLVM(ctx context.Context, module string) error {
	cmd := exec.CommandContext(ctx, Opt, "-passes=verify", "-disable-output")
	cmd.Stdin = strings.NewReader(module)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%.1000s", Opt, err, output)
	}
	return nil
}
