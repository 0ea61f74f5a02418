package mpi

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kiln-dsl/kiln/runtime/internal/signals"
)

// A Transport is that of package ranks, over MPI.
//
// MPI never sees Go's memory. On fast networks it keeps buffers registered with the adapter until the C
// library tells it that their pages are gone, and Go gives pages back without the C library: the adapter would
// go on using the old ones. So messages pass in pieces through memory that is never freed, which also keeps every count small.
type Transport struct {
	shim
	rank, size int
	main       *signals.FrozenThread // which starts and ends MPI

	staging []byte
	piece   int // the bytes of staging for each slot
	slots   []slot
	ended   []int32 // the slots that the last wait has found done
	waits   int

	mu      sync.Mutex // held during each call of MPI, and for the fields below
	err     error      // the first, after which MPI is left alone
	closed  bool
	raised  uint64 // alarms
	hearing struct{ highest, heard, unsent uint64 }
}

const (
	depth        = 2         // the pieces under way to one rank, so that one is copied while another travels
	slotsPerRank = 2 * depth // to send, and to receive

	// Pieces fit the processor's cache, and are smaller in a large job so that together they stay near stagingBytes.
	mostPiece    = 256 << 10
	leastPiece   = 8 << 10
	stagingBytes = 64 << 20
)

// A slot carries pieces of one message, one at a time.
type slot struct {
	peer     int
	receives bool
	rest     *[]byte // what no slot has taken yet
	piece    []byte
}

// Rank returns the number of this rank.
func (t *Transport) Rank() int { return t.rank }

// Size returns the number of ranks.
func (t *Transport) Size() int { return t.size }

// call calls MPI, unless that has failed before.
func (t *Transport) call(name string, args ...any) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.callLocked(name, args...)
}

func (t *Transport) callLocked(name string, args ...any) error {
	if t.err == nil {
		t.err = t.try(name, args...)
	}
	return t.err
}

// AllGather fills all, which holds the parts of the ranks end to end, and has this rank's in place.
func (t *Transport) AllGather(all []byte, sizes []int) error {
	rest, counts := make([][]byte, t.size), make([]int32, t.size)
	for r, size := range sizes {
		rest[r], all = all[:size], all[size:]
	}
	for {
		senders := 0
		for _, part := range rest {
			senders += min(len(part), 1)
		}
		if senders == 0 {
			return nil
		}
		offset := 0
		for r, part := range rest {
			part = part[:min(len(part), t.piece*t.size/senders)]
			if r == t.rank {
				copy(t.staging[offset:], part)
			}
			counts[r], offset = int32(len(part)), offset+len(part)
		}
		if err := t.call("kiln_all_gather", t.staging, counts); err != nil {
			return err
		}
		if _, err := t.wait(1); err != nil {
			return err
		}
		arrived := t.staging
		for r, n := range counts {
			if r != t.rank {
				copy(rest[r], arrived[:n])
			}
			rest[r], arrived = rest[r][n:], arrived[n:]
		}
	}
}

// Exchange sends send[r] to each other rank r, and fills receive[r] from it.
func (t *Transport) Exchange(send, receive [][]byte) error {
	slots := t.slots[:0]
	defer func() { clear(slots) }()
	add := func(peer int, receives bool, message []byte) {
		for range min(depth, (len(message)+t.piece-1)/t.piece) {
			slots = append(slots, slot{peer: peer, receives: receives, rest: &message})
		}
	}
	for distance := 1; distance < t.size; distance++ { // so that no rank is everybody's first
		from, to := (t.rank+t.size-distance)%t.size, (t.rank+distance)%t.size
		add(from, true, receive[from])
		add(to, false, send[to])
	}
	for i := range slots {
		if err := t.advance(i); err != nil {
			return err
		}
	}
	for busy := len(slots); busy > 0; {
		ended, err := t.wait(len(slots))
		if err != nil {
			return err
		}
		for n, i := range ended {
			s := &slots[i]
			if s.receives {
				if err := t.checkLength(n, s); err != nil {
					return err
				}
				copy(s.piece, t.staged(int(i)))
			}
			if len(*s.rest) == 0 {
				busy--
			} else if err := t.advance(int(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Transport) staged(slot int) []byte { return t.staging[slot*t.piece:][:t.piece] }

// advance starts a slot on the next piece of its message. MPI matches the pieces in the order that they start.
func (t *Transport) advance(i int) error {
	s := &t.slots[i]
	n := min(len(*s.rest), t.piece)
	s.piece, *s.rest = (*s.rest)[:n], (*s.rest)[n:]
	if s.receives {
		return t.call("kiln_receive", i, t.staged(i), n, s.peer)
	}
	copy(t.staged(i), s.piece)
	return t.call("kiln_send", i, t.staged(i), n, s.peer)
}

// checkLength is for the nth slot that has ended. MPI itself objects only to a piece that is too long.
func (t *Transport) checkLength(n int, s *slot) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if got := int(t.Call("kiln_received", n)); got != len(s.piece) && t.err == nil {
		t.err = fmt.Errorf("rank %d sent a piece of %d bytes to rank %d, which expected %d", s.peer, got, t.rank, len(s.piece))
	}
	return t.err
}

// wait returns some of the first slots, whose operations have ended.
func (t *Transport) wait(first int) (ended []int32, err error) {
	const polls, waitsPerListen = 32, 256
	if t.waits++; t.waits%waitsPerListen == 0 {
		t.Alarmed() // or alarms that nobody asks for would pile up
	}
	var count int32
	err = t.until(func() (bool, error) {
		err := t.call("kiln_poll", first, polls, &count, t.ended)
		return count > 0, err
	})
	if err != nil {
		return nil, err
	}
	return t.ended[:count], nil
}

// until polls, as MPI moves nothing unless it is called. After a moment it offers the processor to others between
// polls, one of which may be the rank that it waits for. In a long wait it sleeps, for a small part of the time so far.
func (t *Transport) until(done func() (bool, error)) error {
	const spinTime, yieldTime, part, longestSleep = 5 * time.Microsecond, time.Millisecond, 32, 500 * time.Microsecond
	for start := time.Now(); ; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		switch waited := time.Since(start); {
		case waited > yieldTime:
			t.Call("kiln_rest", min(waited/part, longestSleep)) // time.Sleep would take a millisecond
		case waited > spinTime:
			t.Call("kiln_rest", 0)
		}
	}
}

// Alarm tells the other ranks a number, and does not wait.
func (t *Transport) Alarm(number uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed && t.callLocked("kiln_alarm", number) == nil { // the next operation reports a failure
		t.raised++
	}
}

// Alarmed returns the highest number that has arrived from another rank's Alarm, or zero.
func (t *Transport) Alarmed() uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		_ = t.callLocked("kiln_listen", &t.hearing) // the next operation reports a failure
	}
	return t.hearing.highest
}

// Close ends MPI. After a failure it leaves that running, so that the launcher ends the job when this process exits.
func (t *Transport) Close() error {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	err := t.drain()
	if err == nil {
		t.main.Do(func() { err = t.call("kiln_finalize") })
	}
	t.main.End()
	return err
}

// drain waits for every alarm to arrive, as MPI must end with no message under way.
func (t *Transport) drain() error {
	counts := make([]byte, 8*t.size)
	binary.NativeEndian.PutUint64(counts[8*t.rank:], t.raised)
	if err := t.AllGather(counts, slices.Repeat([]int{8}, t.size)); err != nil {
		return err
	}
	var all uint64
	for count := range slices.Chunk(counts, 8) {
		all += binary.NativeEndian.Uint64(count)
	}
	return t.until(func() (bool, error) {
		err := t.call("kiln_listen", &t.hearing)
		return t.hearing.heard == all-t.raised && t.hearing.unsent == 0, err
	})
}
