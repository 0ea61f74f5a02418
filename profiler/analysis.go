package profiler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/ir"
)

// An analysis is what all reports are made from. The page gets it as JSON, whose types page/data.js
// repeats. Times are in nanoseconds, and lines and kernels are known by their indices here.
type analysis struct {
	recording.Header
	Limits   *recording.Limits `json:"limits"`
	Warnings []string          `json:"warnings"`
	Time     float64           `json:"time"` // in calls
	Files    []*file           `json:"files"`
	Lines    []*line           `json:"lines"`
	Programs []*program        `json:"programs"`
	Kernels  []*kernel         `json:"kernels"`
	Regions  []*region         `json:"regions"` // those of Go code first
	Ranks    []*rank           `json:"ranks"`
	Elapsed  float64           `json:"elapsed"` // from the start of the recording to the last thing in it

	run         *recording.Recording
	lineAt      map[ir.Pos]int
	fileAt      map[string]int
	samples     []sample
	collectives []*collective // for each of the recording's
}

type line struct {
	File      int     `json:"file"`
	Line      int     `json:"line"`
	Time      float64 `json:"time"`
	Inclusive float64 `json:"inclusive"` // with what the functions that it calls have staged
	Estimated bool    `json:"estimated"`
	Kernels   []share `json:"kernels"` // by inclusive time

	Communication float64 `json:"communication"` // in collective steps, which is not a part of the other times

	perCall float64
}

// A share is a part of the time of a kernel, from the side of the kernel or of the line.
type share struct {
	Of   int     `json:"of"`
	Time float64 `json:"time"`
}

type program struct {
	Name          string            `json:"name"`
	Line          int               `json:"line"`
	Target        string            `json:"target"`
	Threads       int               `json:"threads"`
	Calls         float64           `json:"calls"`
	Failures      float64           `json:"failures"`
	Time          float64           `json:"time"`
	Outside       float64           `json:"outside"` // the part of it that is in no kernel, nor in the next
	Communication float64           `json:"communication"`
	Phases        []recording.Phase `json:"phases"`
	Builds        float64           `json:"builds"`
	CacheHits     float64           `json:"cacheHits"`
	BuildTime     float64           `json:"buildTime"`
	Compile       float64           `json:"compile"` // the phases and the builds
	First         int               `json:"first"`   // its kernel
	Steps         int               `json:"steps"`
	Findings      []finding         `json:"findings"`

	run   *recording.Run
	lines []int // for each of its positions
}

// A kernel is any step of an execution graph. One that is control flow has a name only if it can also run as a whole.
type kernel struct {
	Program int    `json:"program"`
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Target  string `json:"target"` // where it ran
	Parent  int    `json:"parent"` // or -1
	Graph   int    `json:"graph"`
	Wave    int    `json:"wave"`
	Needs   []int  `json:"needs"`

	Runs         float64   `json:"runs"`
	Time         float64   `json:"time"`
	Busy         []float64 `json:"busy"` // by worker
	Waiting      float64   `json:"waiting"`
	DeviceTime   float64   `json:"deviceTime"`
	TransferTime float64   `json:"transferTime"`
	Uploaded     float64   `json:"uploaded"`
	Downloaded   float64   `json:"downloaded"`
	Allocated    float64   `json:"allocated"`
	Elements     float64   `json:"elements"`
	Moved        float64   `json:"moved"`
	Bandwidth    rate      `json:"bandwidth"`
	Arithmetic   rate      `json:"arithmetic"`

	Lines     []share   `json:"lines"` // the slowest first
	Estimated bool      `json:"estimated"`
	Loops     []loop    `json:"loops"`
	Findings  []finding `json:"findings"`

	step   *recording.Step
	counts []float64
}

// busy returns the time of all threads.
func (k *kernel) busy() (total float64) {
	for _, time := range k.Busy {
		total += time
	}
	return total
}

type loop struct {
	Lines  []int  `json:"lines"`
	Depth  int    `json:"depth"`
	Lanes  int    `json:"lanes"`
	Scalar string `json:"scalar"`
}

// A rate is so much a second. Either field is zero if it is not known.
type rate struct {
	Value   float64 `json:"value"`
	OfLimit float64 `json:"ofLimit"`
}

type region struct {
	Name   string  `json:"name"`
	Runs   int     `json:"runs"`
	Time   float64 `json:"time"`
	Staged bool    `json:"staged"` // by ops.Region, so that its time is an estimate and it has no runs
}

// A sample is the part of a kernel that is put down to one stack.
type sample struct {
	kernel   *kernel
	stack    *recording.Stack
	fraction float64
}

func byTime(a, b float64) int { return cmp.Compare(b, a) }

func (p *Profile) analyse() *analysis {
	a := &analysis{Header: p.run.Header, Limits: p.run.Limits, run: &p.run, lineAt: map[ir.Pos]int{}, fileAt: map[string]int{}}
	for _, r := range p.run.Regions {
		a.Regions = append(a.Regions, &region{Name: r.Name, Runs: r.Runs, Time: float64(r.Time)})
	}
	for i := range p.run.Programs {
		a.addProgram(&p.run.Programs[i])
	}
	a.addCollectives()
	a.nameFiles()
	for _, f := range a.Files {
		f.standIn = p.standIns[f.Path]
	}
	a.attribute()
	for _, k := range a.Kernels {
		k.Findings = a.examine(k)
	}
	for _, prog := range a.Programs {
		prog.Findings = a.examineProgram(prog)
	}
	for _, r := range a.Ranks {
		r.Findings = a.examineRank(r)
	}
	a.warn()
	return a
}

func (a *analysis) addProgram(run *recording.Run) {
	total := run.Total.Counts
	p := &program{
		Name: run.Name, Target: run.Target, Threads: run.Threads, Phases: run.Phases, First: len(a.Kernels), Steps: len(run.Steps), run: run,
		Calls: total[recording.Runs], Failures: total[recording.Failures],
		Builds: total[recording.Builds], CacheHits: total[recording.CacheHits], BuildTime: total[recording.BuildTime],
	}
	for _, pos := range run.Positions {
		p.lines = append(p.lines, a.line(pos))
	}
	p.Name, p.Line, p.Compile = a.nameOf(p), p.lines[run.At], p.BuildTime
	for _, phase := range run.Phases {
		p.Compile += float64(phase.End - phase.Start)
	}
	a.Programs = append(a.Programs, p)
	var inKernels float64
	for id := range run.Steps {
		inKernels += a.addKernel(p, &run.Steps[id], run.Rows[id]).Time
	}
	// A call that has not returned has no time yet, and kernels on devices overlap with others.
	p.Time = max(total[recording.Time], inKernels)
	p.Outside, a.Time = p.Time-inKernels, a.Time+p.Time
}

// title names the process, with its rank if it has one.
func (a *analysis) title() string {
	if len(a.Ranks) == 1 {
		return a.Command + " (" + a.Ranks[0].name() + ")"
	}
	return a.Command
}

func (p *program) called() bool { return p.Time > 0 || p.run.Total.Counts[recording.Begun] > 0 }

func (p *program) linesAt(at []int) (lines []int) {
	for _, i := range at {
		lines = append(lines, p.lines[i])
	}
	return lines
}

func (a *analysis) addKernel(p *program, step *recording.Step, row recording.Row) *kernel {
	c := row.Counts
	k := &kernel{
		Program: len(a.Programs) - 1, Name: step.Kernel, Kind: step.Kind, Parent: -1, Graph: step.Graph, Wave: step.Wave, step: step, counts: c,
		Runs: c[recording.Runs], Time: c[recording.Time] + c[recording.DeviceTime] + c[recording.TransferTime], Busy: row.Busy, Waiting: c[recording.Waiting],
		DeviceTime: c[recording.DeviceTime], TransferTime: c[recording.TransferTime], Uploaded: c[recording.Uploaded], Downloaded: c[recording.Downloaded],
		Allocated: c[recording.Allocated], Elements: c[recording.Elements], Moved: c[recording.Moved],
	}
	if step.Parent >= 0 {
		k.Parent = p.First + step.Parent
	}
	for _, first := range step.Needs {
		k.Needs = append(k.Needs, p.First+first)
	}
	for _, l := range step.Loops {
		if c[recording.DeviceRuns] == 0 { // they describe the CPU's code
			k.Loops = append(k.Loops, loop{p.linesAt(l.At), l.Depth, l.Lanes, l.Scalar})
		}
	}
	k.Target = ranOn(p.Target, c[recording.DeviceRuns], k.Runs)
	a.rate(k, p)
	a.Kernels = append(a.Kernels, k)
	a.divide(k, p, row.Repeats)
	return k
}

func hasDevices(target string) bool { return target == "cuda" || target == "opencl" }

func ranOn(target string, deviceRuns, runs float64) string {
	switch {
	case !hasDevices(target), deviceRuns > 0 && deviceRuns == runs:
		return target
	case deviceRuns > 0:
		return target + "+c"
	}
	return "c"
}

// rate sets the kernel's rates. Arithmetic is compared with the threads that the program had.
func (a *analysis) rate(k *kernel, p *program) {
	const mostlyKnown = 0.2
	c, seconds := k.counts, (k.Time-k.TransferTime)/1e9
	if seconds < 1e-9 {
		return
	}
	k.Bandwidth.Value = k.Moved / seconds
	if flops := c[recording.Flops32] + c[recording.Flops64]; c[recording.GuessedFlops] <= mostlyKnown*flops {
		k.Arithmetic.Value = flops / seconds
	}
	switch l := a.Limits; {
	case l == nil:
	case c[recording.DeviceRuns] == 0:
		k.Bandwidth.OfLimit = ratio(k.Bandwidth.Value, l.Bytes)
		if k.Arithmetic.Value > 0 {
			threads := ratio(float64(min(p.Threads, a.Cores)), float64(l.Threads))
			k.Arithmetic.OfLimit = ratio((c[recording.Flops32]/2+c[recording.Flops64])/seconds, l.Flops*threads)
		}
		if k.Arithmetic.OfLimit > beyond {
			k.Arithmetic = rate{} // the C compiler has found that some of the operations are needless
		}
	case c[recording.DeviceRuns] == k.Runs:
		k.Bandwidth.OfLimit = ratio(k.Bandwidth.Value, l.DeviceBytes)
	}
}

// ratio is zero where it would mean nothing.
func ratio(part, whole float64) float64 {
	if whole < 1e-9 {
		return 0
	}
	return part / whole
}

// divide shares a kernel among its stacks, by the cost of their operations and how often those ran.
func (a *analysis) divide(k *kernel, p *program, repeats []float64) {
	costs, places := []float64{}, map[int]int{}
	var total float64
	var samples []sample
	counted := slices.ContainsFunc(k.step.Charges, func(c recording.Charge) bool { return c.Cost*repeats[c.Term] > 0 })
	for _, c := range k.step.Charges {
		if _, known := places[c.Stack]; !known {
			places[c.Stack], costs, samples = len(costs), append(costs, 0), append(samples, sample{kernel: k, stack: &p.run.Stacks[c.Stack]})
		}
		cost := c.Cost * repeats[c.Term]
		if !counted { // no run has come to its end
			cost = c.Cost + 1
		}
		costs[places[c.Stack]] += cost
		total += cost
	}
	for i := range samples {
		samples[i].fraction = costs[i] / total
	}
	if samples == nil && k.Time > 0 {
		samples = []sample{{k, &recording.Stack{Frames: []recording.Frame{{At: p.run.At}}}, 1}}
	}
	a.samples = append(a.samples, samples...)
}

// attribute adds the samples up, by line and by region.
func (a *analysis) attribute() {
	numbers, staged := map[*kernel]int{}, map[string]*region{}
	for i, k := range a.Kernels {
		numbers[k] = i
	}
	for _, s := range a.samples {
		k, time := s.kernel, s.fraction*s.kernel.Time
		p, seen := a.Programs[k.Program], map[int]bool{}
		for depth, f := range s.stack.Frames {
			at := p.lines[f.At]
			l := a.Lines[at]
			if depth == 0 {
				l.Time, l.perCall, k.Lines = l.Time+time, l.perCall+time/max(p.Calls, 1), addShare(k.Lines, at, time)
			}
			if !seen[at] {
				seen[at], l.Inclusive, l.Kernels = true, l.Inclusive+time, addShare(l.Kernels, numbers[k], time)
			}
		}
		for depth := range s.stack.Regions {
			name := strings.Join(s.stack.Regions[:depth+1], " / ")
			if staged[name] == nil {
				staged[name] = &region{Name: name, Staged: true}
				a.Regions = append(a.Regions, staged[name])
			}
			staged[name].Time += time
		}
	}
	slowestFirst := func(x, y share) int { return byTime(x.Time, y.Time) }
	for _, k := range a.Kernels {
		slices.SortStableFunc(k.Lines, slowestFirst)
		k.Estimated = len(k.Lines) > 1
	}
	for _, l := range a.Lines {
		slices.SortStableFunc(l.Kernels, slowestFirst)
		l.Estimated = slices.ContainsFunc(l.Kernels, func(s share) bool { return s.Time > 0 && a.Kernels[s.Of].Estimated })
	}
}

func addShare(shares []share, of int, time float64) []share {
	if i := slices.IndexFunc(shares, func(s share) bool { return s.Of == of }); i >= 0 {
		shares[i].Time += time
		return shares
	}
	return append(shares, share{of, time})
}

func slowest[T any](xs []T, time func(T) float64) []T {
	xs = slices.DeleteFunc(slices.Clone(xs), func(x T) bool { return time(x) == 0 })
	slices.SortStableFunc(xs, func(x, y T) int { return byTime(time(x), time(y)) })
	return xs
}

func (a *analysis) hotLines() []*line {
	return slowest(a.Lines, func(l *line) float64 { return l.Time })
}

func (a *analysis) hotKernels() []*kernel {
	return slowest(a.Kernels, func(k *kernel) float64 { return k.Time })
}

func (a *analysis) warn() {
	warnIf := func(cond bool, format string, args ...any) {
		if cond {
			a.Warnings = append(a.Warnings, fmt.Sprintf(format, args...))
		}
	}
	r := a.run
	warnIf(r.Bytes < r.WholeBytes, "The recording is truncated: it has %d of its %d bytes. This is what those hold.", r.Bytes, r.WholeBytes)
	warnIf(len(a.Programs) == 0, "No compiled function was recorded.")
	warnIf(len(a.Programs) > 0 && !slices.ContainsFunc(a.Programs, (*program).called), "No function was called.")
	warnIf(r.ProgramsOmitted > 0, "%d functions were left out, since the recording was full.", r.ProgramsOmitted)
	warnIf(r.RegionsOmitted > 0, "%d runs of regions were left out, since a recording has at most %d names.", r.RegionsOmitted, recording.MaxRegions)
	for _, p := range a.Programs {
		warnIf(p.run.Total.Counts[recording.Begun] > p.Calls,
			"A call of %s had not returned. Of that call, only the kernels that had ended are here.", p.Name)
	}
	for _, f := range a.Files {
		warnIf(f.standIn != "", "%s is shown for %s, since it has the same name. It may be another file.", f.standIn, f.Path)
		warnIf(f.Text == nil && f.Path != "", "The source of %s is missing. kiln report --source DIR looks for it in DIR.", f.Path)
		warnIf(f.newer, "%s was changed after the program was built, so its lines may have moved.", f.Path)
	}
}
