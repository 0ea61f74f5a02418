package mpi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"github.com/kiln-dsl/kiln/runtime/internal/signals"
)

// Start starts MPI, which waits for the other ranks, and can be tried only once in a process. If ctx ends first, the process must exit.
func (l Library) Start(ctx context.Context, launcher *Launcher) (*Transport, error) {
	if err := launcher.admits(l.Version); err != nil {
		return nil, err
	}
	s, err := l.bind()
	if err != nil {
		return nil, err
	}
	if s.Call("kiln_started") != 0 {
		return nil, errors.New("something else in this process has started MPI")
	}
	if err := os.Setenv(joinedVariable, strconv.Itoa(os.Getpid())); err != nil { // before MPI has threads that read variables
		return nil, err
	}
	keepSocketFromChildren()

	t := &Transport{shim: s, main: signals.NewFrozenThread()}
	started := make(chan error, 1)
	go func() {
		var err error
		t.main.Do(func() { err = t.init(launcher, l.Version) })
		started <- err
	}()
	select {
	case err = <-started:
	case <-ctx.Done():
		err = fmt.Errorf("waiting for the other ranks: %w", ctx.Err())
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Transport) init(launcher *Launcher, version string) error {
	var rank, size, anyThread int32
	if err := t.try("kiln_init", &rank, &size, &anyThread); err != nil {
		return err
	}
	t.rank, t.size = int(rank), int(size)
	err := launcher.confirms(version, t.size)
	if err == nil && anyThread == 0 {
		err = fmt.Errorf("%s was built without threads; Kiln needs MPI_THREAD_SERIALIZED", version)
	}
	if err != nil {
		return errors.Join(err, t.try("kiln_finalize"))
	}

	t.piece = min(max(stagingBytes/(slotsPerRank*t.size)&^4095, leastPiece), mostPiece)
	t.slots, t.ended = make([]slot, slotsPerRank*t.size), make([]int32, slotsPerRank*t.size)
	var memory *byte
	if err := t.try("kiln_reserve", len(t.slots), len(t.slots)*t.piece, &memory); err != nil {
		return err
	}
	t.staging = unsafe.Slice(memory, len(t.slots)*t.piece)
	return nil
}
