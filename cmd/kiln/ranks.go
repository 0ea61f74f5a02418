package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln"
)

// runAcross runs the apps as one rank of a job.
func (b *bench) runAcross(ctx context.Context, names []string) (err error) {
	if b.world, err = kiln.Join(ctx); err != nil {
		return err
	}
	failure := b.run(ctx, names)
	if failure != nil && b.prints() {
		complain(failure) // now, since the launcher may end all ranks once one has left with an error
	}
	if err = b.world.Close(); err == nil && failure != nil {
		return errReported
	}
	return err
}

func (b *bench) prints() bool { return b.world == nil || b.world.Rank() == 0 }

// together runs f, and makes one rank's failure that of all.
func (b *bench) together(ctx context.Context, name string, f func(context.Context) error) error {
	if b.world == nil {
		return f(ctx)
	}
	return b.world.Together(ctx, name, f)
}

// A spread is the part of a record that only a run across ranks has.
type spread struct {
	Ranks     int   `json:"ranks,omitempty"`
	Steps     int64 `json:"steps,omitempty"`      // in one call
	BytesSent int64 `json:"bytes_sent,omitempty"` // in one call, by all ranks
}

const spreadColumns = "  %5v %6v %12v %16v"

// peaks lists the memory of a few ranks, or gives the range of that of many.
func (r record) peaks() string {
	const few, megabyte = 4, 1e6
	least, most := slices.Min(r.PeakBytes), slices.Max(r.PeakBytes)
	switch {
	case most == 0:
		return "unknown"
	case r.Ranks > few:
		return fmt.Sprintf("%d to %d", least/megabyte, most/megabyte)
	}
	var each []string
	for _, peak := range r.PeakBytes {
		each = append(each, fmt.Sprint(peak/megabyte))
	}
	return strings.Join(each, " ")
}
