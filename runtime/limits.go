package runtime

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unsafe"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/runtime/internal/engine"
	"github.com/kiln-dsl/kiln/runtime/internal/memory"
	"github.com/kiln-dsl/kiln/runtime/internal/pool"
)

// probeSource has a kernel that only reads, one that reads and writes, and one that only multiplies and
// adds, in enough chains to hide their latency. They are not staged, so as not to measure Kiln by itself.
const probeSource = `typedef long long i64;
typedef double v __attribute__((vector_size(%d)));
typedef struct { v *data; } context;
#define keep(x) { volatile v kept = x; (void)kept; }
#define chains(f) f(a) f(b) f(d) f(e) f(g) f(h) f(j) f(k) f(l) f(m) f(n) f(o)
#define start(x) v x = c->data[lo++];
#define step(x) x = x * half + half;
#ifdef __clang__
#pragma clang fp contract(on)
#else
#pragma GCC optimize("fp-contract=fast")
#endif

void stream(context *c, i64 lo, i64 hi) {
  v *x = c->data + lo, a = {0}, b = a, d = a, e = a;
  for (i64 i = 0, n = (hi - lo) / 4; i < n; i++) a += x[i], b += x[n + i], d += x[2 * n + i], e += x[3 * n + i];
  keep(a + b + d + e)
}

void update(context *c, i64 lo, i64 hi) {
  for (v *x = c->data; lo < hi; lo++) x[lo] = x[lo] * 0.5 + 1;
}

void arithmetic(context *c, i64 lo, i64 hi) {
  i64 rounds = hi - lo;
  v half = c->data[lo] * 0 + 0.5;
  chains(start)
  while (rounds--) { chains(step) }
  chains(keep)
}
`

// A probe is one of those kernels, over all of some memory.
type probe struct {
	kernel          engine.Kernel
	context         []engine.Context // for each worker
	chunks, vectors int              // the second in each
}

func (p *probe) Chunks() int { return p.chunks }

func (*probe) Pause(int) {}

func (p *probe) Run(worker, chunk int) {
	p.kernel(&p.context[worker], int64(chunk*p.vectors), int64((chunk+1)*p.vectors))
}

func (s services) MeasureLimits(ctx context.Context, target codegen.Target) (l recording.Limits, err error) {
	const chains, rounds, chunkBytes = 12, 8, 2 << 20
	s.Logger, s.Meter, l.Threads = zap.NewNop(), Meter{}, s.Threads
	m := ThisMachine()
	library, err := s.loadLibrary(ctx, codegen.C, fmt.Sprintf(probeSource, m.VectorBytes))
	if err != nil {
		return l, err
	}
	defer func() { err = errors.Join(err, library.Close()) }()

	p := &probe{chunks: int(min(512<<20, m.MemoryLimit/4) / chunkBytes), vectors: chunkBytes / m.VectorBytes, context: make([]engine.Context, l.Threads)}
	bytes, data := float64(p.chunks*chunkBytes), memory.Uninitialized(p.chunks*chunkBytes)
	clear(unsafe.Slice((*byte)(data), p.chunks*chunkBytes))
	for i := range p.context {
		p.context[i].Frame = data
	}
	for _, trial := range []struct {
		kernel string
		work   float64
		best   *float64
	}{{"update", 2 * bytes, &l.Bytes}, {"stream", bytes, &l.Bytes}, {"arithmetic", 2 * chains * bytes / 8, &l.Flops}} {
		if p.kernel, err = library.Kernel(trial.kernel); err != nil {
			return l, err
		}
		for round := 0; round < rounds && ctx.Err() == nil; round++ {
			start := time.Now()
			pool.Run(l.Threads, []*probe{p})
			*trial.best = max(*trial.best, trial.work/time.Since(start).Seconds())
		}
	}
	if devices, err := s.Devices(target); err == nil && len(devices) > 0 {
		if l.DeviceBytes, err = devices[0].CopyRate(); err != nil {
			return l, err
		}
	}
	return l, ctx.Err()
}
