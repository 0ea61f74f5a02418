package kiln

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/runtime"
)

// A Recorder writes a profile of the functions that are compiled with [Profile], and of the steps of
// every [World], for kiln report or package profiler to read. Its file is up to date after every
// call, however the process ends.
type Recorder struct {
	w      *recording.Writer
	latest atomic.Pointer[config] // of a function
}

// recorders are those that are open.
var recorders struct {
	sync.Mutex
	all atomic.Pointer[[]*Recorder]
}

func openRecorders() []*Recorder {
	if all := recorders.all.Load(); all != nil {
		return *all
	}
	return nil
}

func changeRecorders(change func([]*Recorder) []*Recorder) {
	recorders.Lock()
	defer recorders.Unlock()
	recorders.all.Store(new(change(slices.Clone(openRecorders()))))
}

// NewRecorder starts a recording. It replaces an older one at the path, but no other file. So each
// rank of a job needs a path of its own.
func NewRecorder(path string) (*Recorder, error) {
	h := recording.Header{CPU: runtime.ThisMachine().CPU, Cores: goruntime.NumCPU()}
	if len(os.Args) > 0 {
		h.Command = filepath.Base(os.Args[0]) // the arguments may be secrets
	}
	w, err := recording.Create(path, h, warnProfile)
	if err != nil {
		return nil, fmt.Errorf("kiln: %w", err)
	}
	r := &Recorder{w: w}
	changeRecorders(func(all []*Recorder) []*Recorder { return append(all, r) })
	return r, nil
}

func warnProfile(err error) {
	stderrLogger(zap.WarnLevel).Warn("the recording has stopped", zap.Error(err))
}

// MeasureMachine adds the limits of this machine's memory and arithmetic, for the threads and the target of the
// latest function, so that a report that is made elsewhere can show them. It takes about a second, and needs a C compiler.
func (r *Recorder) MeasureMachine(ctx context.Context) (err error) {
	c := r.latest.Load()
	if c == nil {
		if c, err = newConfigAlone([]Option{Profile(r)}); err != nil {
			return err
		}
	}
	limits, err := c.services().MeasureLimits(ctx, codegen.Target(c.target))
	if err != nil {
		return fmt.Errorf("kiln: measuring this machine: %w", err)
	}
	r.w.AddLimits(limits)
	return nil
}

// Close ends the recording, and reports whether all of it could be written. The functions go on working.
func (r *Recorder) Close() error {
	changeRecorders(func(all []*Recorder) []*Recorder {
		return slices.DeleteFunc(all, func(other *Recorder) bool { return other == r })
	})
	if r.w == nil {
		return nil
	}
	if err := r.w.Close(); err != nil {
		return fmt.Errorf("kiln: %w", err)
	}
	return nil
}

// Profile records the compile and the calls of a function, as KILN_PROFILE does.
func Profile(r *Recorder) Option { return func(c *config) { c.recorder = r } }

// environmentRecorder is nil unless KILN_PROFILE is set when it is first needed.
var environmentRecorder = sync.OnceValues(func() (*Recorder, error) {
	path := os.Getenv("KILN_PROFILE")
	if path == "" {
		return nil, nil
	}
	r, err := NewRecorder(profilePath(path))
	if err != nil {
		return nil, fmt.Errorf("%w (it is named by KILN_PROFILE)", err)
	}
	return r, nil
})

// profilePath fills in the placeholders of KILN_PROFILE. No two ranks get one path: they may have one ID, on two hosts.
func profilePath(pattern string) string {
	rank := strconv.Itoa(new(config).services().LaunchedRank())
	if ext := filepath.Ext(pattern); rank != "0" && !strings.Contains(pattern, "%r") {
		pattern = strings.TrimSuffix(pattern, ext) + ".rank%r" + ext
	}
	return strings.NewReplacer("%p", strconv.Itoa(os.Getpid()), "%r", rank).Replace(pattern)
}

// Region names what the program does until end is called, in every recording that is being made:
//
//	defer kiln.Region("load")()
//
// It is for ordinary Go code. Inside a staging function, use ops.Region.
func Region(name string) (end func()) {
	_, _ = environmentRecorder() // Compile reports its error
	open := openRecorders()
	if len(open) == 0 {
		return func() {}
	}
	starts := make([]time.Duration, len(open))
	for i, r := range open {
		starts[i] = r.w.Now()
	}
	return sync.OnceFunc(func() {
		for i, r := range open {
			r.w.AddRegion(name, starts[i])
		}
	})
}
