package profiler

import (
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/kiln-dsl/kiln/internal/recording"
)

// WritePprof writes a profile for go tool pprof, whose stacks are those that staged the operations.
// Samples have the labels kernel, target and region, and share, which is "measured" or "estimated".
// Those of collective steps have the labels rank and communication, which is "waiting" or "moving", and no CPU time.
func (p *Profile) WritePprof(w io.Writer) error {
	a := p.analyse()
	b := &pprofBuilder{analysis: a, functions: map[[2]string]*profile.Function{}, locations: map[place]*profile.Location{}}
	prefix := ""
	if slices.ContainsFunc(a.hotKernels(), func(k *kernel) bool { return k.Estimated }) {
		prefix = "estimated_" // pprof shows the type above every report, and comments seldom
		b.Comments = []string{"The time of each kernel is measured, and shared among its lines by estimate."}
	}
	b.SampleType = []*profile.ValueType{{Type: prefix + "cpu", Unit: "nanoseconds"}, {Type: prefix + "alloc_space", Unit: "bytes"}, {Type: prefix + "time", Unit: "nanoseconds"}}
	b.DefaultSampleType, b.TimeNanos, b.Comments = prefix+"time", a.Started.UnixNano(), append(b.Comments, a.Warnings...)
	b.Mapping = []*profile.Mapping{{ID: 1, File: a.Command, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}}

	for _, s := range a.samples {
		k := s.kernel
		labels := map[string][]string{"kernel": {k.Name}, "target": {k.Target}, "share": {"measured"}, "region": s.stack.Regions}
		if k.Estimated {
			labels["share"] = []string{"estimated"}
		}
		b.add(a.Programs[k.Program].places(s.stack.Frames), labels, s.fraction*k.busy(), s.fraction*k.Allocated, s.fraction*k.Time)
	}
	for _, prog := range a.Programs {
		frames := []recording.Frame{{At: prog.run.At, Function: "(outside kernels)"}}
		b.add(prog.places(frames), map[string][]string{"target": {prog.Target}, "share": {"measured"}}, prog.Outside, 0, prog.Outside)
	}
	for _, r := range a.Ranks {
		for _, c := range r.Steps {
			stack := []place{{c.Line, "(" + c.name() + ")"}}
			if c.Line >= 0 {
				stack = append(stack, place{c.Line, ""})
			}
			labels := func(phase string) map[string][]string {
				return map[string][]string{"rank": {r.name()}, "communication": {phase}, "share": {"measured"}}
			}
			b.add(stack, labels("waiting"), 0, 0, c.Waiting)
			b.add(stack, labels("moving"), 0, 0, max(c.Time-c.Waiting, 0))
		}
	}
	return b.Write(w)
}

func (p *program) places(frames []recording.Frame) (stack []place) {
	for _, f := range frames {
		stack = append(stack, place{p.lines[f.At], f.Function})
	}
	return stack
}

type pprofBuilder struct {
	profile.Profile
	*analysis
	functions map[[2]string]*profile.Function
	locations map[place]*profile.Location
}

type place struct {
	line     int // or -1, if there is a function
	function string
}

func (b *pprofBuilder) add(stack []place, labels map[string][]string, values ...float64) {
	s := &profile.Sample{Label: labels}
	for _, x := range values {
		s.Value = append(s.Value, int64(math.Round(min(x, 1<<62))))
	}
	if slices.Max(s.Value) > 0 {
		for _, at := range stack {
			s.Location = append(s.Location, b.location(at))
		}
		b.Sample = append(b.Sample, s)
	}
}

func (b *pprofBuilder) location(at place) *profile.Location {
	if b.locations[at] != nil {
		return b.locations[at]
	}
	l, f, name := new(line), new(file), at.function
	if at.line >= 0 {
		l, f = b.Lines[at.line], b.Files[b.Lines[at.line].File]
	}
	if name == "" {
		name = cmp.Or(b.function(l), f.Name)
	}
	key := [2]string{f.Path, name}
	if b.functions[key] == nil {
		b.functions[key] = &profile.Function{ID: uint64(len(b.Function) + 1), Name: name, Filename: f.Path}
		b.Function = append(b.Function, b.functions[key])
	}
	lines := []profile.Line{{Function: b.functions[key], Line: int64(l.Line)}}
	b.locations[at] = &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Line: lines}
	b.Location = append(b.Location, b.locations[at])
	return b.locations[at]
}
