package stage

import "context"

type distributedKey struct{}

// Distributing returns the context for staging a program that will run across ranks.
func Distributing(ctx context.Context) context.Context {
	return context.WithValue(ctx, distributedKey{}, true)
}

// Distributed reports whether the program is staged in such a context.
func (b Builder) Distributed() bool { return b.program.ctx.Value(distributedKey{}) != nil }
