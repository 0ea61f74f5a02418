package ranks

import (
	"fmt"
	"sync/atomic"
)

// Simulate returns the transports of n ranks that are goroutines of this process. One rank alone needs nothing more.
func Simulate(n int) []Transport {
	job, all := make([]*simulated, n), make([]Transport, n)
	for rank := range job {
		job[rank] = &simulated{rank: rank, job: job}
		for range n {
			job[rank].inbox = append(job[rank].inbox, make(chan []byte, 1))
		}
		all[rank] = job[rank]
	}
	return all
}

type simulated struct {
	rank    int
	job     []*simulated
	inbox   []chan []byte // by sender
	alarmed atomic.Uint64
}

func (s *simulated) Rank() int { return s.rank }
func (s *simulated) Size() int { return len(s.job) }

func (s *simulated) AllGather(all []byte, sizes []int) error {
	send, receive := make([][]byte, len(sizes)), cut(all, sizes)
	for r := range send {
		send[r] = receive[s.rank]
	}
	return s.Exchange(send, receive)
}

func (s *simulated) Exchange(send, receive [][]byte) error {
	for r, part := range send {
		if r != s.rank && len(part) > 0 {
			s.job[r].inbox[s.rank] <- append([]byte(nil), part...)
		}
	}
	for r, part := range receive {
		if r != s.rank && len(part) > 0 {
			message := <-s.inbox[r]
			if copy(part, message); len(message) != len(part) {
				return fmt.Errorf("rank %d sent %d bytes to rank %d, which expected %d", r, len(message), s.rank, len(part))
			}
		}
	}
	return nil
}

func (s *simulated) Alarm(number uint64) {
	for _, other := range s.job {
		for old := other.alarmed.Load(); other != s && old < number; old = other.alarmed.Load() {
			other.alarmed.CompareAndSwap(old, number)
		}
	}
}

func (s *simulated) Alarmed() uint64 { return s.alarmed.Load() }
func (s *simulated) Close() error    { return nil }
