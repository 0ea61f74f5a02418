package stress

import (
	"testing"

	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/ops"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type integer = ops.Rep[int]

func itself[T any](x T) T { return x }

func odd(x integer) ops.Rep[bool] { return ops.Eq(ops.BitAnd(x, ops.Const(1)), ops.Const(1)) }
