package kiln

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/runtime"
)

// Join makes this process a rank of the job that mpiexec or srun has started, and waits for the
// others. A process that was started in another way, or with KILN_MPI=off, is the only rank of its World, and needs no MPI.
// A process can join once, and must close the World before it exits. If Join fails, it should exit with an error.
//
// The first Join builds a small library with MPI's compiler wrapper, which is mpicc or else the one that MPICC names.
// If there is none, or its MPI does not find the launcher's job, the error wraps [ErrUnavailable].
//
// In later compiles the defaults of [Threads], [MemoryLimit] and [Devices] are this rank's share of its host.
func Join(ctx context.Context) (*World, error) {
	log, err := loggerFromEnvironment()
	if err != nil {
		return nil, err
	}
	t, err := sealed.Open(runtime.Config{CacheDir: os.Getenv("KILN_CACHE"), Logger: log}.Services()).Join(ctx)
	var agreed *RankError
	switch {
	case errors.As(err, &agreed):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("kiln: %w", err)
	}
	return newWorld(t), nil
}
