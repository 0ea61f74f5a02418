// Package random has only tests. They generate well-typed programs, and check that every target
// agrees with the interpreter on them.
//
// A program is a term, written as an S-expression. A failing one is shrunk and printed; saved in
// testdata, it is run for ever after. scripts/random-programs runs many more than CI does.
package random
