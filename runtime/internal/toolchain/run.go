// Package toolchain finds and runs the C compiler, clang for LLVM IR, and the Go toolchain.
package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A command is a run of a compiler. Only its path is required.
type command struct {
	path      string
	args, env []string
	dir, temp string // where it runs, and where its temporary files go
	input     string
}

// timeLimit ends a compiler that hangs.
const timeLimit = 5 * time.Minute

// run returns what the command wrote, which is also part of its error.
func run(ctx context.Context, c command) (output string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("no answer within %v", timeLimit))
	defer cancel()
	cmd := exec.CommandContext(ctx, c.path, c.args...)
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(c.input), time.Second
	if cmd.Dir, cmd.Env = c.dir, append(os.Environ(), c.env...); c.temp != "" {
		cmd.Env = append(cmd.Env, "TMPDIR="+c.temp)
	}
	killChildrenToo(cmd)
	out, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	output = strings.TrimSpace(string(out))
	if err != nil && output != "" {
		err = fmt.Errorf("%w: %.1000s", err, output)
	}
	return output, err
}
