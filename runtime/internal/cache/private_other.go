//go:build !unix

package cache

import "io/fs"

// private trusts the system, whose modes say nothing about other users.
func private(fs.FileInfo) bool { return true }
