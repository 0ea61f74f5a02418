package kiln

import (
	"context"

	"github.com/kiln-dsl/kiln/internal/ranks"
)

// Join makes this process a rank of its job.
func Join(context.Context) (*World, error) { return newWorld(ranks.Simulate(1)[0]), nil }
