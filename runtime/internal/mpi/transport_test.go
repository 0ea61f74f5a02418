package mpi_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/runtime"
	"github.com/kiln-dsl/kiln/runtime/internal/mpi"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func join(t *testing.T) *mpi.Transport {
	transport, err := sealed.Open(runtime.Config{CacheDir: os.Getenv("KILN_CACHE"), Logger: zap.NewNop()}.Services()).Join(t.Context())
	check(t, err)
	return transport.(*mpi.Transport)
}

func message(from, to, size int) []byte {
	text := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(from), byte(to), byte(size)}).Read(text)
	return text
}

func allGather(t *testing.T, tr *mpi.Transport, sizes []int) {
	var want, all []byte
	for r, size := range sizes {
		if want = append(want, message(r, r, size)...); r == tr.Rank() {
			all = slices.Clone(want)
			clear(all[:len(all)-size])
		}
	}
	all = append(all, make([]byte, len(want)-len(all))...)
	if check(t, tr.AllGather(all, sizes)); !bytes.Equal(all, want) {
		t.Errorf("rank %d has gathered the wrong bytes for the sizes %v", tr.Rank(), sizes)
	}
}

// exchange takes the sizes by sender, and then by receiver.
func exchange(t *testing.T, tr *mpi.Transport, sizes [][]int) {
	var send, receive [][]byte
	me := tr.Rank()
	for r := range sizes {
		send, receive = append(send, message(me, r, sizes[me][r])), append(receive, make([]byte, sizes[r][me]))
	}
	check(t, tr.Exchange(send, receive))
	for r, got := range receive {
		if r != me && !bytes.Equal(got, message(r, me, len(got))) {
			t.Errorf("rank %d has the wrong bytes from rank %d for the sizes %v", me, r, sizes)
		}
	}
}

func TestPiecesAmidAlarms(t *testing.T) {
	testenv.OnRanks(t, 3, func(t *testing.T) {
		const rounds, piece = 25, 7
		tr := join(t)
		tr.SetPiece(piece)
		random := rand.New(rand.NewPCG(1, 2))
		size := func() int { return max(0, random.IntN(9)*piece+random.IntN(3)-1) * min(random.IntN(4), 1) }
		sizes := func() []int { return []int{size(), size(), size()} }
		var alarms sync.WaitGroup
		for round := range uint64(rounds) {
			alarms.Go(func() { tr.Alarm(100*uint64(tr.Rank()) + round); tr.Alarmed() })
			allGather(t, tr, sizes())
			exchange(t, tr, [][]int{sizes(), sizes(), sizes()})
		}
		alarms.Wait()

		// Rank 0 waits in a collective for rank 1, which waits for an alarm from another goroutine of rank 0.
		switch tr.Rank() {
		case 0:
			time.AfterFunc(5*time.Millisecond, func() { goruntime.GC(); tr.Alarm(1000) })
		case 1:
			for tr.Alarmed() != 1000 {
				time.Sleep(time.Millisecond)
			}
		}
		allGather(t, tr, []int{1, 1, 1})

		tr.Alarm(2000 + uint64(tr.Rank())) // which nobody listens for
		check(t, tr.Close())
		tr.Alarm(3000)
		heard, highest := []uint64{2*rounds + 2, 2*rounds + 3, 2*rounds + 3}, []uint64{2002, 2002, 2001}
		if tr.Heard() != heard[tr.Rank()] || tr.Alarmed() != highest[tr.Rank()] {
			t.Errorf("rank %d has heard %d alarms, up to %d", tr.Rank(), tr.Heard(), tr.Alarmed())
		}
	})
}

// Rank 0 gets too much, which MPI notices, and rank 1 too little. Neither can end MPI, so the launcher ends the job.
func TestErrorsReturn(t *testing.T) {
	const mark = "The error was returned."
	for _, m := range []testenv.MPI{testenv.MPICH, testenv.OpenMPI} {
		t.Run(m.Name, func(t *testing.T) {
			output, _ := m.Launch(t, 2, func(t *testing.T) {
				tr, done := join(t), os.Getenv("DONE")
				expected, text := make([]byte, []int{4, 16}[tr.Rank()]), []string{"truncated", "a piece of 8 bytes"}[tr.Rank()]
				err := tr.Exchange([][]byte{make([]byte, 8), make([]byte, 8)}, [][]byte{expected, expected})
				if err == nil || !strings.Contains(err.Error(), text) || !errors.Is(tr.Close(), err) {
					t.Fatalf("got the error %v, want %q, and the same from Close", err, text)
				}
				fmt.Println(mark)
				_, err = os.MkdirTemp(done, "")
				check(t, err)
				for entries, _ := os.ReadDir(done); len(entries) < 2; entries, _ = os.ReadDir(done) {
					time.Sleep(time.Millisecond)
				}
			}, "DONE="+t.TempDir())
			if strings.Count(output, mark) != 2 {
				t.Error(output)
			}
		})
	}
}

func TestCountsPast31Bits(t *testing.T) {
	if os.Getenv("KILN_TEST_HUGE") == "" {
		t.Skip("it needs 10 GiB; set KILN_TEST_HUGE=1")
	}
	testenv.OnRanks(t, 2, func(t *testing.T) {
		const size, period = 1<<31 + 12345, 1_000_003
		tr := join(t)
		all := make([]byte, 2*size)
		parts := [][]byte{all[:size], all[size:]}
		mine, theirs, expected := parts[tr.Rank()], parts[1-tr.Rank()], message(1-tr.Rank(), 0, period)
		pattern := message(tr.Rank(), 0, period)
		for chunk := range slices.Chunk(mine, period) {
			copy(chunk, pattern)
		}
		for i, move := range []func() error{
			func() error { return tr.AllGather(all, []int{size, size}) },
			func() error { return tr.Exchange([][]byte{mine, mine}, [][]byte{theirs, theirs}) },
		} {
			clear(theirs)
			check(t, move())
			for chunk := range slices.Chunk(theirs, period) {
				if !bytes.HasPrefix(expected, chunk) {
					t.Fatalf("operation %d has brought the wrong bytes", i)
				}
			}
		}
		check(t, tr.Close())
	})
}

// TestSpeed prints the median of some trials, in each of which both ranks send as much as they receive.
func TestSpeed(t *testing.T) {
	if os.Getenv("KILN_TEST_SPEED") == "" {
		t.Skip("it only measures; set KILN_TEST_SPEED=1")
	}
	for _, m := range []testenv.MPI{testenv.MPICH, testenv.OpenMPI} {
		t.Run(m.Name, func(t *testing.T) { t.Log("\n" + m.Run(t, 2, speed)) })
	}
}

func speed(t *testing.T) {
	tr := join(t)
	w := &ranks.World{Transport: tr}
	measure := func(name string, size int, f func() error) {
		times, calls := make([]time.Duration, 9), min(5000, 1+64<<20/size)
		for i := range times {
			start := time.Now()
			for range calls {
				if err := f(); err != nil {
					t.Fatal(err)
				}
			}
			times[i] = time.Since(start) / time.Duration(calls)
		}
		if slices.Sort(times); tr.Rank() == 0 {
			fmt.Printf("%-10s %9d bytes %12v %6.2f GB/s each way\n", name, size, times[4], float64(size)/float64(times[4]))
		}
	}
	for _, size := range []int{40, 64 << 10, 1 << 20, 64 << 20} {
		all := bytes.Repeat([]byte{1}, 2*size)
		sizes, send, receive := []int{size, size}, [][]byte{all[:size], all[:size]}, [][]byte{all[size:], all[size:]}
		measure("all-gather", size, func() error { return tr.AllGather(all, sizes) })
		measure("exchange", size, func() error { return tr.Exchange(send, receive) })
	}
	measure("barrier", 40, func() error { return w.Step(t.Context(), ranks.Step{}, (*ranks.Channel).Barrier) })
	check(t, w.Leave())
}
