package benchmarks

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln"
)

// A layout says how an app runs across ranks.
type layout struct {
	args    []int // that are partitioned
	inParts bool  // so is the result, which is as large as they are
}

// layouts go by the name of an app up to any _. A query needs none, since its tables say that they are partitioned.
var layouts = map[string]layout{
	"pipeline": {args: []int{0, 1}}, "kmeans": {args: []int{0}}, "logreg": {args: []int{0, 1}}, "gda": {args: []int{0, 1}},
	"groupby": {args: []int{0, 1}}, "pagerank": {args: []int{0}}, "tpch": {},
	"blackscholes": {[]int{0, 1, 2}, true}, "softmax": {[]int{0}, true},
	"jacobi": {[]int{0}, true}, "sort": {[]int{0}, true},
}

// unshared says why the other apps have no layout.
var unshared = map[string]string{
	"mandelbrot": "it has no input to partition",
	"gemm":       "the blocked product writes a buffer, which every rank would hold whole",
}

func layoutOf(name string) (l layout, ok bool) {
	name, _, _ = strings.Cut(name, "_")
	l, ok = layouts[name]
	return l, ok
}

// Spreads reports whether an app can run across ranks.
func Spreads(name string) bool {
	_, ok := layoutOf(name)
	return ok
}

// spread adds the options that run an app across ranks.
func spread(name string, w *kiln.World, opts []kiln.Option) ([]kiln.Option, error) {
	l, ok := layoutOf(name)
	if !ok {
		return nil, cmp.Or(Known(name), fmt.Errorf("it %w, since %s", kiln.ErrNotDistributable, unshared[name]))
	}
	if opts = slices.Clip(opts); l.args != nil {
		opts = append(opts, kiln.Across(w, l.args...))
	}
	if l.inParts {
		opts = append(opts, kiln.PartitionedResults(0))
	}
	return opts, nil
}

// holding returns the ranks that one copy of an app's result lies on.
func (t *team) holding(name string) *team {
	if l, _ := layoutOf(name); l.inParts {
		return t
	}
	return alone()
}

// peakMemory returns the most bytes that this process has had resident, or 0 unless it runs on Linux.
func peakMemory() int64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	_, _ = fmt.Sscan(line, &kilobytes)
	return kilobytes << 10
}

// resetPeakMemory keeps one app's peak from counting for the next, if the system lets it.
func resetPeakMemory() {
	runtime.GC() // what has a cleanup outlasts one collection
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}
