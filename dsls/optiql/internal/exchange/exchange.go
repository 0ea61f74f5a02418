// Package exchange moves the rows of a query between ranks. Each choice follows from sizes that all
// ranks have told each other, so all make the same.
package exchange

import (
	"context"
	"fmt"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiql/internal/plan"
	"github.com/kiln-dsl/kiln/dsls/table"
	"github.com/kiln-dsl/kiln/lms"
)

func init() { lms.Library() }

// Sizes, in bytes of all ranks' rows, at which the method changes. Tests lower them.
var (
	// FewToGather are grouped or sorted sooner by one rank than they are shuffled.
	FewToGather = 1 << 20
	// FewToBroadcast are worth sending to all, to leave the other side of a join unstored.
	FewToBroadcast = 16 << 20
	// MostBroadcast is the limit where there is no other way.
	MostBroadcast = 1 << 30
)

const (
	compactRows = 1 << 10 // are worth narrowing before they are sent
	eagerBytes  = 4 << 10 // are sent along with their size, which spares a step
)

// Rows are those of one exchange, on this rank.
type Rows struct {
	*plan.Exchange
	Table  *table.Table // after the move
	Few    bool         // the answer, if the move asks
	Method string       // what was done, for people

	world *kiln.World
	made  *table.Table // by the fragment, with the keys
	sizes []size       // of what each rank has made
	total size
}

// A size is what a rank tells the others of its rows.
type size struct {
	rows, bytes int
	eager       piece // all of them, or none
}

// Move moves the rows that the fragment of x has made. A Probe also moves the previous rows, of its Build.
func Move(ctx context.Context, w *kiln.World, x *plan.Exchange, made *table.Table, previous *Rows) (r *Rows, err error) {
	if made.Len() >= compactRows {
		if made, err = table.Concat(made); err != nil {
			return nil, err
		}
	}
	r = &Rows{Exchange: x, world: w, made: made}
	if x.Move == plan.Keep {
		return r, r.keep()
	}
	if err := r.announce(ctx); err != nil {
		return nil, err
	}
	switch x.Move {
	case plan.Cut:
		err = r.cut()
	case plan.Broadcast:
		err = r.broadcastWithin(ctx, "it must be sent whole to every rank; a SemiJoin or an AntiJoin need not be")
	case plan.Publish:
		err = r.broadcast(ctx)
	case plan.Build:
		if r.Few = r.total.bytes <= FewToBroadcast; !r.Few {
			return r, r.keep()
		}
		err = r.broadcast(ctx)
	case plan.Probe:
		err = r.join(ctx, previous)
		previous.made = nil
	default:
		err = r.regroup(ctx)
	}
	r.made = nil
	return r, err
}

func (r *Rows) carried() []*table.Column { return r.made.Columns()[:r.Carried] }

func (r *Rows) key() (k key) {
	columns := r.made.Columns()
	for _, i := range r.Keys {
		k = append(k, columns[i].Data())
	}
	return k
}

func (r *Rows) announce(ctx context.Context) (err error) {
	all := pack(r.carried(), nil)
	mine := size{rows: all.rows, bytes: all.bytes()}
	if mine.bytes <= eagerBytes && r.Move != plan.Cut && r.Move != plan.Probe {
		mine.eager = all
	}
	r.sizes, err = kiln.AllGather(ctx, r.world, mine)
	for _, s := range r.sizes {
		r.total.rows, r.total.bytes = r.total.rows+s.rows, r.total.bytes+s.bytes
	}
	return err
}

// arrived returns the rows of all ranks, if each has sent them with their size.
func (r *Rows) arrived() (pieces []piece, ok bool) {
	for _, s := range r.sizes {
		if pieces = append(pieces, s.eager); s.eager.rows != s.rows {
			return nil, false
		}
	}
	return pieces, true
}

// before returns how many rows the lower ranks have.
func (r *Rows) before() (rows int) {
	for _, s := range r.sizes[:r.world.Rank()] {
		rows += s.rows
	}
	return rows
}

func (r *Rows) did(method string) {
	r.Method = fmt.Sprintf("%s: %d rows, %d bytes", method, r.total.rows, r.total.bytes)
}

func (r *Rows) receive(pieces []piece, err error) error {
	if err == nil {
		r.Table, err = unpack(r.made.Fields()[:r.Carried], pieces)
	}
	return err
}

func (r *Rows) keep() (err error) {
	r.Method = "kept"
	r.Table, err = table.New(r.carried()...)
	return err
}

func (r *Rows) cut() error {
	rows := make([]int, min(max(r.Limit-r.before(), 0), r.made.Len()))
	for i := range rows {
		rows[i] = i
	}
	r.did("cut")
	return r.receive([]piece{pack(r.carried(), rows)}, nil)
}

func (r *Rows) broadcast(ctx context.Context) error {
	r.did("broadcast")
	if pieces, ok := r.arrived(); ok {
		return r.receive(pieces, nil)
	}
	return r.receive(kiln.AllGather(ctx, r.world, pack(r.carried(), nil)))
}

// A TooLarge is the refusal to broadcast some rows.
type TooLarge struct{ Message string }

func (e *TooLarge) Error() string { return e.Message }

func (r *Rows) broadcastWithin(ctx context.Context, why string) error {
	if r.total.bytes > MostBroadcast && r.world.Size() > 1 {
		return &TooLarge{fmt.Sprintf("the %s has %d bytes, where %d are the limit, because %s", r.What, r.total.bytes, MostBroadcast, why)}
	}
	return r.broadcast(ctx)
}

func (r *Rows) gather(ctx context.Context) error {
	r.did("gathered")
	switch pieces, ok := r.arrived(); {
	case ok && r.world.Rank() == 0:
		return r.receive(pieces, nil)
	case ok:
		return r.receive(nil, nil)
	}
	parts := make([]piece, r.world.Size())
	parts[0] = pack(r.carried(), nil)
	return r.receive(kiln.AllToAll(ctx, r.world, parts))
}

// regroup brings together what a group or a sort needs.
func (r *Rows) regroup(ctx context.Context) error {
	switch r.Few = r.total.bytes <= FewToGather; {
	case r.Few || r.Move == plan.Gather:
		return r.gather(ctx)
	case r.Move == plan.Range:
		r.did("shuffled by range")
		return r.byRange(ctx)
	}
	return r.byHash(ctx)
}

func (r *Rows) byHash(ctx context.Context) error {
	r.did("shuffled by hash")
	k, ranks, self := r.key(), r.world.Size(), r.world.Rank()
	return r.route(ctx, func(row int) int {
		rank, null := k.owner(row, ranks)
		if null && r.Move != plan.Shuffle { // it joins nothing, and there may be many
			return self
		}
		return rank
	})
}

// join broadcasts a side that is no larger than a rank's share of the other, or else shuffles both.
func (r *Rows) join(ctx context.Context, build *Rows) error {
	small, large := build, r
	if r.Symmetric && r.total.bytes < build.total.bytes {
		small, large = r, build
	}
	switch {
	case small.total.bytes*r.world.Size() <= large.total.bytes:
		if err := small.broadcast(ctx); err != nil {
			return err
		}
	case len(r.Keys) == 0:
		if err := small.broadcastWithin(ctx, "it has no key, so one side must be sent whole to every rank"); err != nil {
			return err
		}
	default:
		if err := build.byHash(ctx); err != nil {
			return err
		}
		return r.byHash(ctx)
	}
	return large.keep()
}

// route sends each row to the rank that a function gives.
func (r *Rows) route(ctx context.Context, rankOf func(row int) int) error {
	rows := make([][]int, r.world.Size())
	for rank := range rows {
		rows[rank] = make([]int, 0, r.made.Len()/len(rows)*9/8)
	}
	for row := range r.made.Len() {
		rank := rankOf(row)
		rows[rank] = append(rows[rank], row)
	}
	parts := make([]piece, len(rows))
	for rank := range parts {
		parts[rank], rows[rank] = pack(r.carried(), rows[rank]), nil
	}
	return r.receive(kiln.AllToAll(ctx, r.world, parts))
}
