package lms

import "github.com/kiln-dsl/kiln/internal/stage"

// Distributed reports whether the program that is being staged is compiled with kiln.Across.
// An operation whose quickest form cannot be shared among ranks can then choose one that can.
func Distributed() bool { return stage.Begin().Distributed() }
