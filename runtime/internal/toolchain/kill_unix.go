//go:build unix

package toolchain

import (
	"os/exec"
	"syscall"
)

// killChildrenToo makes cancellation reach the programs that the compiler's driver starts.
func killChildrenToo(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
