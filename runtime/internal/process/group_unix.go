//go:build unix

package process

import "syscall"

// ownGroup keeps the terminal's signals from a worker, whose parent may want to survive them.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
