package ranks

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"time"
	"unsafe"

	"github.com/kiln-dsl/kiln/ir"
)

// A Step is something that all ranks do at once.
type Step struct {
	Kind  string // such as "halo exchange"
	Pos   ir.Pos // of the operation that needs it, if it is in a compiled program
	Site  uint64 // tells it from others of its kind
	Quiet bool   // it only keeps the ranks in step
}

// An Event is a step that has been taken.
type Event struct {
	Step
	Within         string // the name of the innermost Together
	Start          time.Time
	Waited, Took   time.Duration // for the last rank to arrive; and in all
	Sent, Received int64         // bytes, each counted once for each rank that gets it
}

// A Channel is the transport during one step. Its first use must be Barrier, Numbers, AllGatherParts or AllToAll.
type Channel struct {
	scope
	ctx   context.Context
	event Event
}

// Step runs f on every rank. If f fails of itself, rather than by an error of its channel, it must do so on all ranks, or
// after its last use of the channel.
func (w *World) Step(ctx context.Context, step Step, f func(*Channel) error) error {
	return w.within(ctx, func(ctx context.Context, in scope) error { return in.step(ctx, step, f) })
}

func (s scope) step(ctx context.Context, step Step, f func(*Channel) error) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	switch {
	case s.err != nil:
		return s.err
	case s.ended:
		return errors.New("kiln: the context is that of a Together which has returned")
	}
	w := s.world
	c := &Channel{s, ctx, Event{Step: step, Within: s.name, Start: time.Now()}}
	returned := false
	defer func() {
		if !returned && c.event.Sent > 0 { // the others may be waiting for anything, so a header would not reach them
			_ = c.broken(errors.New("it has panicked in the middle of a step"))
		}
	}()
	err := f(c)
	returned = true
	w.steps.Add(1)
	w.sent.Add(c.event.Sent)
	w.received.Add(c.event.Received)
	if c.event.Took = time.Since(c.event.Start); w.Observe != nil {
		w.Observe(ctx, c.event)
	}
	return err
}

// Rank returns the number of this rank.
func (c *Channel) Rank() int { return c.world.Rank() }

// Size returns the number of ranks.
func (c *Channel) Size() int { return c.world.Size() }

// MaxNumbers is how many numbers a header has room for.
const MaxNumbers = 4

type header struct {
	tag     uint64 // of the step, or zero if the rank has failed
	numbers [MaxNumbers]int64
}

// Barrier returns when all ranks have reached it.
func (c *Channel) Barrier() error {
	_, err := c.Numbers()
	return err
}

// Numbers returns the numbers of every rank.
func (c *Channel) Numbers(mine ...int64) ([][MaxNumbers]int64, error) {
	headers, tag, start := make([]header, c.Size()), c.tag(), time.Now()
	if err := c.ctx.Err(); err != nil {
		c.fail(c.ctx, err)
	} else if c.cause.Load() == nil {
		headers[c.Rank()].tag = tag
	}
	copy(headers[c.Rank()].numbers[:], mine)
	err := c.allGather(bytesOf(headers), slices.Repeat([]int{int(unsafe.Sizeof(header{}))}, len(headers)))
	if c.event.Waited += time.Since(start); err != nil {
		return nil, err
	}
	all := make([][MaxNumbers]int64, len(headers))
	for r, h := range headers {
		if all[r] = h.numbers; h.tag != tag {
			return nil, c.agree()
		}
	}
	return all, nil
}

func (c *Channel) tag() uint64 {
	return (SiteOf(c.event.Within, c.event.Kind) + c.depth<<32) ^ c.event.Site<<1 | 1
}

// SiteOf returns a number for [Step.Site] that depends on some texts alone.
func SiteOf(texts ...string) uint64 {
	h := fnv.New64a()
	for _, text := range texts {
		h.Write(append([]byte(text), 0))
	}
	return h.Sum64()
}

// AllGatherParts returns the bytes of each rank.
func (c *Channel) AllGatherParts(mine []byte) ([][]byte, error) {
	numbers, err := c.Numbers(int64(len(mine)))
	if err != nil {
		return nil, err
	}
	var sizes []int
	for _, n := range numbers {
		sizes = append(sizes, int(n[0]))
	}
	all, err := c.gather(mine, sizes)
	if err != nil {
		return nil, err
	}
	return cut(all, sizes), nil
}

// AllToAll sends each rank its part, and returns what each has sent to this one.
func (c *Channel) AllToAll(send [][]byte) ([][]byte, error) {
	if err := c.Barrier(); err != nil {
		return nil, err
	}
	out, in := make([]int64, len(send)), make([]int64, len(send))
	for r, part := range send {
		out[r] = int64(len(part))
	}
	each := slices.Repeat([]int{8}, len(send))
	if err := c.Exchange(cut(bytesOf(out), each), cut(bytesOf(in), each)); err != nil {
		return nil, err
	}
	receive := make([][]byte, len(send))
	for r, size := range in {
		receive[r] = Aligned(int(size))
	}
	receive[c.Rank()] = send[c.Rank()]
	return receive, c.Exchange(send, receive)
}

// AllToAll is [Channel.AllToAll] for numbers.
func AllToAll(c *Channel, send [][]int) (received [][]int, err error) {
	parts := make([][]byte, len(send))
	for r := range send {
		parts[r] = bytesOf(send[r])
	}
	parts, err = c.AllToAll(parts)
	for _, part := range parts {
		received = append(received, unsafe.Slice((*int)(unsafe.Pointer(unsafe.SliceData(part))), len(part)/8))
	}
	return received, err
}

// Exchange is that of the [Transport]. It must follow a header.
func (c *Channel) Exchange(send, receive [][]byte) error {
	for r := range send {
		if r != c.Rank() {
			c.event.Sent += int64(len(send[r]))
			c.event.Received += int64(len(receive[r]))
		}
	}
	return c.broken(c.world.Exchange(send, receive))
}

func (c *Channel) gather(mine []byte, sizes []int) ([]byte, error) {
	total := 0
	for _, size := range sizes {
		total += size
	}
	all := Aligned(total)
	copy(cut(all, sizes)[c.Rank()], mine)
	return all, c.allGather(all, sizes)
}

func (c *Channel) allGather(all []byte, sizes []int) error {
	if len(all) == 0 {
		return nil
	}
	c.event.Sent += int64(sizes[c.Rank()] * (len(sizes) - 1))
	c.event.Received += int64(len(all) - sizes[c.Rank()])
	return c.broken(c.world.AllGather(all, sizes))
}

// broken ends the session, and the World, if the transport has failed. The ranks cannot agree on that.
func (c *Channel) broken(err error) error {
	if err != nil {
		c.err = fmt.Errorf("kiln: rank %d cannot reach the others: %w", c.Rank(), err)
		c.world.lost = c.err
		return c.err
	}
	return nil
}

func cut(all []byte, sizes []int) [][]byte {
	parts := make([][]byte, len(sizes))
	for i, size := range sizes {
		parts[i], all = all[:size:size], all[size:]
	}
	return parts
}

// Aligned returns bytes that can be seen as any numbers.
func Aligned(size int) []byte { return bytesOf(make([]uint64, (size+7)/8))[:size] }

func bytesOf[T any](xs []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs)*int(unsafe.Sizeof(*new(T))))
}
