package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/runtime/internal/mpi"
	"github.com/kiln-dsl/kiln/runtime/internal/native"
	"github.com/kiln-dsl/kiln/runtime/internal/toolchain"
)

// mpiTarget stands for MPI in the errors that wrap [ErrUnavailable].
const mpiTarget = "MPI"

var joined struct {
	sync.Mutex
	already bool
	library mpi.Library
	wrapper string // that built it
}

func (s services) Join(ctx context.Context) (ranks.Transport, error) {
	joined.Lock()
	defer joined.Unlock()
	if joined.already {
		return nil, errors.New("a process can join its job only once, even if it has closed the World; pass the first one to all that need it")
	}
	launcher, err := mpi.FindLauncher()
	if err != nil {
		return nil, err
	}
	if launcher == nil {
		joined.already = true
		return ranks.Simulate(1)[0], nil
	}
	t, err := s.joinThroughMPI(ctx, launcher)
	if err != nil {
		launcher.Abandon()
	}
	return t, err
}

func (services) LaunchedRank() int { return mpi.LaunchedRank() }

func (c Config) joinThroughMPI(ctx context.Context, launcher *mpi.Launcher) (ranks.Transport, error) {
	library, wrapper, err := c.loadMPI(ctx, launcher)
	if err != nil {
		return nil, err
	}
	joined.already, joined.library, joined.wrapper = true, library, wrapper
	t, err := library.Start(ctx, launcher)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, err
	case err != nil:
		return nil, unavailable(mpiTarget, err)
	}
	seat, err := ranks.Greet(t, ranks.ThisProcess(toolchain.VectorBytes()))
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	hostSeat.Store(&seat)
	return t, nil
}

func (s services) MPI(ctx context.Context) (path, version string, err error) {
	joined.Lock()
	defer joined.Unlock()
	library, path := joined.library, joined.wrapper
	if path == "" {
		s.Logger = zap.NewNop()
		if library, path, err = s.loadMPI(ctx, nil); err != nil {
			return "", "", err
		}
	}
	return path, library.Version, nil
}

func (c Config) loadMPI(ctx context.Context, launcher *mpi.Launcher) (library mpi.Library, wrapper string, err error) {
	if err := native.Unsupported(); err != nil {
		return library, "", unavailable(mpiTarget, err)
	}
	w, err := findWrapper(ctx, launcher)
	switch {
	case ctx.Err() != nil:
		return library, "", ctx.Err()
	case err != nil:
		return library, "", unavailable(mpiTarget, fmt.Errorf("%w; %s", err, mpi.Advice))
	}
	l := &loader[string, mpi.Library]{
		target: mpiTarget, builder: w, tool: w.Path, product: "library", suffix: ".so", open: mpi.Open,
		trivial: mpi.Trivial, advice: mpi.Advice,
	}
	library, _, err = l.load(ctx, mpi.Shim, c)
	return library, w.Path, err
}

// findWrapper returns the one that MPICC names, or the first that suits the launcher, or else the first that there is.
func findWrapper(ctx context.Context, launcher *mpi.Launcher) (*toolchain.Wrapper, error) {
	if command := strings.TrimSpace(os.Getenv("MPICC")); command != "" {
		return toolchain.FindWrapper(ctx, command)
	}
	names := launcher.Wrappers()
	for _, name := range names {
		if w, err := toolchain.FindWrapper(ctx, name); err == nil && launcher.Suits(w.Shown) {
			return w, nil
		}
	}
	return toolchain.FindWrapper(ctx, names[0])
}
