package kiln

import (
	"context"
	"path/filepath"
	"reflect"
	goruntime "runtime"
	"sync"

	"github.com/kiln-dsl/kiln/internal/callsite"
	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/ir"
)

// A stepRecorder puts the steps of one World, which come one at a time, in every recording that is being made.
type stepRecorder struct {
	rank, size int
	lines      map[stack]ir.Pos // since finding one takes far longer than a step
}

type stack [24]uintptr

func newStepRecorder(t ranks.Transport) *stepRecorder {
	_, _ = environmentRecorder() // Compile reports its error
	return &stepRecorder{t.Rank(), t.Size(), map[stack]ir.Pos{}}
}

// meterKey is that of the Meter in the context of a profiled call.
type meterKey struct{}

// siteKey is that of the Site of the innermost Together, which stands in for a step that is too deep in a library.
type siteKey struct{}

func withSite(ctx context.Context) context.Context {
	if len(openRecorders()) == 0 {
		return ctx
	}
	site := callsite.Caller()
	outer, _ := ctx.Value(siteKey{}).(*ir.Site)
	callsite.Inside(site, outer, nil)
	return context.WithValue(ctx, siteKey{}, site)
}

func (s *stepRecorder) observe(ctx context.Context, e ranks.Event) {
	open := openRecorders()
	if len(open) == 0 {
		return
	}
	if e.Pos == (ir.Pos{}) {
		e.Pos = s.callersLine()
	}
	if site, ok := ctx.Value(siteKey{}).(*ir.Site); ok && e.Pos == (ir.Pos{}) {
		e.Pos = site.Pos()
	}
	if e.Quiet {
		e.Waited = e.Took
	}
	during, _ := ctx.Value(meterKey{}).(*recording.Meter)
	for _, r := range open {
		r.w.AddCollective(recording.Collective{Kind: e.Kind, Within: e.Within, At: e.Pos, Rank: s.rank, Ranks: s.size},
			during, e.Start, recording.Cost{Time: e.Took, Waited: e.Waited, Sent: e.Sent, Received: e.Received})
	}
}

// callersLine returns the innermost of the user's.
func (s *stepRecorder) callersLine() ir.Pos {
	var key stack
	goruntime.Callers(2, key[:])
	pos, known := s.lines[key]
	if !known {
		for _, f := range callsite.Stack(callsite.Caller()) {
			if filepath.Dir(f.File) != syncDir() {
				pos = f.Pos
				break
			}
		}
		if len(s.lines) == recording.MaxCollectives {
			clear(s.lines)
		}
		s.lines[key] = pos
	}
	return pos
}

// syncDir is that of package sync, through which some steps are called.
var syncDir = sync.OnceValue(func() string {
	pc := reflect.ValueOf(sync.OnceFunc).Pointer()
	file, _ := goruntime.FuncForPC(pc).FileLine(pc)
	return filepath.Dir(file)
})
