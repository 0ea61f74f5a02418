package ir

import "github.com/kiln-dsl/kiln/internal/callsite"

// A Pos is a line of the user's program. Its fields are the File and the Line. Its method String
// gives file:line, and Short leaves out the directory.
type Pos = callsite.Pos

// A Site is a call stack from which a node was staged. Its method Pos gives the innermost line
// that is outside Kiln and the DSLs.
type Site = callsite.Site
