// Package sealed lets a value pass from one of Kiln's public packages to another without becoming part of the API.
package sealed

// A Box holds a value that only this module can put in or take out. A public package names it by an alias.
type Box[T any] struct {
	_ [0]func() // forbids ==, whatever T is
	v T
}

// New returns a box that holds v.
func New[T any](v T) Box[T] { return Box[T]{v: v} }

// Open returns what b holds, which is zero for the zero Box.
func Open[T any](b Box[T]) T { return b.v }
