package lms

import "github.com/kiln-dsl/kiln/internal/stage"

// Distributed reports whether the program that is being staged is compiled with kiln.Across.
// An operation whose quickest form cannot be shared among ranks can then choose one that can.
func Distributed() bool { return stage.Begin().Destination().Distributed }

// Portable reports whether the program that is being staged is exported or [Distributed]. It must then
// come out the same on every machine, whatever the caches or the files of this one.
func Portable() bool {
	d := stage.Begin().Destination()
	return d.Exported || d.Distributed
}
