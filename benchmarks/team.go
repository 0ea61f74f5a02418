package benchmarks

import (
	"context"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/kiln-dsl/kiln"
)

// A team is the ranks that run an app, or one process alone. It keeps the first error, after which it acts alone.
type team struct {
	ctx   context.Context
	world *kiln.World // or nil
	err   error
}

func alone() *team { return new(team) }

func (t *team) rank() int {
	if t.world == nil || t.err != nil {
		return 0
	}
	return t.world.Rank()
}

// fromAll returns the value of each rank.
func fromAll[T any](t *team, mine T) (all []T) {
	if t.world != nil && t.err == nil {
		all, t.err = kiln.AllGather(t.ctx, t.world, mine)
	}
	if all == nil {
		return []T{mine}
	}
	return all
}

// exchange sends a part to each rank, and returns a new slice of all that comes to this one.
func exchange[T any](t *team, parts [][]T) []T {
	if t.world != nil && t.err == nil {
		parts, t.err = kiln.AllToAll(t.ctx, t.world, parts)
	}
	return slices.Concat(parts...)
}

// total adds up the slices of all ranks. It may write to this rank's.
func (t *team) total(xs []float64) []float64 {
	all := fromAll(t, xs)
	for _, other := range all[1:] {
		floats.Add(all[0], other)
	}
	return all[0]
}

func (t *team) sum(x float64) float64 { return floats.Sum(fromAll(t, x)) }

// slowest returns the longest time that any rank has taken since its start.
func (t *team) slowest(start time.Time) time.Duration {
	return slices.Max(fromAll(t, time.Since(start)))
}

// halo returns up to n elements on either side of this rank's part of an array.
func halo(t *team, part []float64, n int) (before, after []float64) {
	ends := fromAll(t, [2][]float64{part[:min(n, len(part))], part[max(len(part)-n, 0):]})
	for rank, end := range ends {
		if rank < t.rank() {
			before = append(before, end[1]...)
		} else if rank > t.rank() {
			after = append(after, end[0]...)
		}
	}
	return before[max(len(before)-n, 0):], after[:min(n, len(after))]
}

// recut returns the next n elements of a partitioned array to each rank, and the index of the first. The last rank gets all the rest.
func recut[T any](t *team, part []T, n int) (_ []T, first int) {
	sizes := fromAll(t, [2]int{len(part), n})
	if len(sizes) == 1 {
		return part, 0
	}
	held := 0
	for _, size := range sizes[:t.rank()] {
		held, first = held+size[0], first+size[1]
	}
	parts, end := make([][]T, len(sizes)), 0
	for rank, size := range sizes[:len(sizes)-1] {
		end += size[1]
		k := min(max(end-held, 0), len(part))
		parts[rank], part, held = part[:k], part[k:], held+k
	}
	parts[len(parts)-1] = part
	return exchange(t, parts), first
}

// trafficSince returns a function that tells the steps from now on, and the bytes that all ranks send in them.
func (t *team) trafficSince() func() (steps, bytes int64) {
	if t.world == nil {
		return func() (steps, bytes int64) { return 0, 0 }
	}
	before := t.world.Traffic()
	return func() (steps, bytes int64) {
		after := t.world.Traffic()
		for _, sent := range fromAll(t, after.BytesSent-before.BytesSent) {
			bytes += sent
		}
		return after.Steps - before.Steps, bytes
	}
}
