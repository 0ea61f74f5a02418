package stage

import "context"

type registerKey struct{}

// WithRegisterBytes has programs staged for a processor whose vector registers have that width.
func WithRegisterBytes(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, registerKey{}, n)
}

// RegisterBytes returns that width, or else one that every processor has.
func (b Builder) RegisterBytes() int {
	n, _ := b.program.ctx.Value(registerKey{}).(int)
	return max(n, 16)
}
