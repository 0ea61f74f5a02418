//go:build !unix

package toolchain

import "os/exec"

func killChildrenToo(*exec.Cmd) {}
