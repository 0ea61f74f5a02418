package stage

import "context"

// A Destination is what a staging function may know of where its program will run.
type Destination struct {
	RegisterBytes int
	Distributed   bool // across ranks
	Exported      bool
}

type destinationKey struct{}

// For returns the context for staging a program that has the destination.
func For(ctx context.Context, d Destination) context.Context {
	return context.WithValue(ctx, destinationKey{}, d)
}

// Destination returns that of the context, with registers that every processor has if it names none.
func (b Builder) Destination() Destination {
	d, _ := b.program.ctx.Value(destinationKey{}).(Destination)
	d.RegisterBytes = max(d.RegisterBytes, 16)
	return d
}
