package profiler

import (
	"fmt"
	"slices"

	"github.com/kiln-dsl/kiln/internal/recording"
)

// A finding says in words what holds a kernel or a program back, and what might help.
type finding struct {
	Topic  string `json:"topic"`
	Text   string `json:"text"`
	Advice string `json:"advice"`
	Lines  []int  `json:"lines"` // that it is about

	minor bool // the user can do nothing about it, so the table leaves it out
}

type findings []finding

func (fs *findings) add(topic, advice string, lines []int, format string, args ...any) {
	f := finding{Topic: topic, Text: fmt.Sprintf(format, args...), Advice: advice, Lines: lines}
	if !slices.ContainsFunc(*fs, func(g finding) bool { return g.Text == f.Text }) {
		*fs = append(*fs, f)
	}
}

// where names some lines in a sentence.
func (a *analysis) where(lines []int) string {
	if len(lines) == 0 {
		return "an unknown line"
	}
	return a.label(a.Lines[lines[0]])
}

// examine returns the findings for a kernel, those that were measured first.
func (a *analysis) examine(k *kernel) []finding {
	var fs, within findings
	if k.Runs > 0 {
		fs.limits(k)
		fs.sharing(k, a.Programs[k.Program])
	}
	a.vectors(&fs, k)
	p := a.Programs[k.Program]
	for _, note := range k.step.Notes {
		lines, help := p.linesAt(note.At), advice[note.Reason]
		switch {
		case note.Topic == recording.Lookups:
			if lines = a.slowestOf(k, lines); k.Bandwidth.OfLimit < near/2 && k.Arithmetic.OfLimit < near/2 && shareOf(k, lines) >= 0.25 {
				fs.add("memory", "If the array is larger than the caches, a smaller one or indices in order would help.", lines,
					"At %s it looks values up by indices that come from memory, and may be waiting for them.", a.where(lines))
			}
		case note.Topic == recording.Threads:
			fs.add("threads", help, lines, "It runs on one thread, since at %s %s.", a.where(lines), note.Reason)
		case note.Topic == recording.Device:
			fs.add("GPU", help, lines, "It cannot run on the GPU, since at %s %s.", a.where(lines), note.Reason)
		case len(lines) == 2 && lines[0] != lines[1]:
			fs.add("fusion", help, lines, "The loops at %s and %s were not fused: %s.", a.where(lines), a.where(lines[1:]), note.Reason)
		default:
			within.add("fusion", "", lines[:min(len(lines), 1)], "Two loops of %s were not fused: %s.", a.where(lines), note.Reason)
		}
	}
	for _, f := range within {
		f.minor = true
		fs = append(fs, f)
	}
	return fs
}

// shareOf returns the part of a kernel's time that some lines have.
func shareOf(k *kernel, lines []int) (part float64) {
	for _, s := range k.Lines {
		if slices.Contains(lines, s.Of) {
			part += ratio(s.Time, k.Time)
		}
	}
	return part
}

// Rates, as parts of a limit.
const near, beyond = 0.6, 1.15

func (fs *findings) limits(k *kernel) {
	switch memory, arithmetic := k.Bandwidth.OfLimit, k.Arithmetic.OfLimit; {
	case arithmetic >= near:
		fs.add("arithmetic", "Only fewer operations, or float32, will make it much faster.", nil,
			"It computes at %s of this machine's limit.", percent(arithmetic))
	case memory > beyond:
		fs.add("memory", "", nil, "It moves data faster than memory can, so its arrays fit in a cache.")
	case memory >= near:
		fs.add("memory", "Only fewer bytes will make it much faster: narrower types, or fusion with a loop over the same data.", nil,
			"It moves data at %s of the limit of memory.", percent(memory))
	}
	// The system clears fresh pages at a few bytes a nanosecond.
	if perRun := k.Allocated / k.Runs; perRun >= 1<<22 && k.Allocated > k.Time && k.counts[recording.DeviceRuns] == 0 {
		fs.add("memory", "If that is a result, CallInto reuses the memory of an earlier one.", nil, "Each run allocates %s, and fresh memory is slow to fill.", bytes(perRun))
	}
	if k.TransferTime > k.Time/3 {
		fs.add("transfers", "Keep arrays on the GPU between calls, with kiln.Keep and CallResident.", nil,
			"Transfers take %s of its time: %s to the GPU and %s back.", percent(k.TransferTime/k.Time), bytes(k.Uploaded), bytes(k.Downloaded))
	}
}

func (fs *findings) sharing(k *kernel, p *program) {
	c := k.counts
	onCPU, busy := k.Runs-c[recording.DeviceRuns], k.busy()
	switch {
	case k.Name == "" || k.Kind == "serial" || onCPU <= 0 || p.Threads == 1:
	case k.Kind != "parallel":
		fs.add("threads", "", nil, "It ran as one kernel on one thread, since each iteration is too little work to share.")
	case c[recording.SharedRuns] < onCPU/2:
		fs.add("threads", "If it matters, give each call more data.", nil,
			"It ran on one thread, since a run of %s is too little work to share.", duration(k.Time/k.Runs))
	case k.Waiting > busy/3 && p.Failures == 0 && !p.overlaps():
		fs.add("threads", "Short runs, uneven iterations or other busy processes cause that.", nil,
			"Its threads waited for each other for %s of their time.", percent(k.Waiting/(k.Waiting+busy)))
	}
	if k.step.Mapping != "" && onCPU > 0 {
		fs.add("GPU", "KILN_LOG=info says which. A target that is named gets every loop that fits.", nil,
			"A GPU can run it, but %s of %s runs were on the CPU. Either the transfers would not have paid, or its arrays did not fit, or it ran too long to be cancelled.",
			count(onCPU), count(k.Runs))
	}
}

// vectors explains the innermost loops of each nest in which no loop is vectorised.
func (a *analysis) vectors(fs *findings, k *kernel) {
	if a.Programs[k.Program].Target == "go" {
		return
	}
	var around []loop
	for i, l := range k.Loops {
		around = append(around[:min(l.Depth, len(around))], l)
		innermost := i == len(k.Loops)-1 || k.Loops[i+1].Depth <= l.Depth
		if innermost && !slices.ContainsFunc(around, func(l loop) bool { return l.Lanes > 0 }) {
			lines := a.slowestOf(k, l.Lines)
			fs.add("vectors", advice[l.Scalar], lines, "The loop at %s is not vectorised: %s.", a.where(lines), l.Scalar)
		}
	}
}

// slowestOf returns the one among some lines that has the greatest share of k.
func (a *analysis) slowestOf(k *kernel, lines []int) []int {
	for _, s := range k.Lines {
		if slices.Contains(lines, s.Of) {
			return []int{s.Of}
		}
	}
	return lines[:min(len(lines), 1)]
}

func (p *program) overlaps() bool { return p.run.Total.Counts[recording.Overlapped] > p.Calls/10 }

func (a *analysis) examineProgram(p *program) []finding {
	var fs findings
	switch outside := ratio(p.Outside, p.Time); {
	case p.Target == "interp":
		fs.add("target", "kiln doctor says what to install for a faster one.", nil, "It ran in the interpreter, which is slow and has no kernels to time.")
	case p.Target == "go":
		fs.add("target", "kiln doctor says what the c target needs.", nil,
			"It ran on the go target, which has no vectors, and copies arguments and results. %s of its time is outside kernels.", percent(outside))
	case outside > 0.25 && p.Communication > 0:
		fs.add("calls", "", nil, "%s of its time is outside kernels, for handing over results, and data to and from the steps with other ranks.", percent(outside))
	case outside > 0.25 && p.Time/max(p.Calls, 1) < 20e3:
		fs.add("calls", "Move the loop that calls it into the function.", nil,
			"A call takes only %s, and %s of that is outside kernels. The recording itself is a part of it.", duration(p.Time/max(p.Calls, 1)), percent(outside))
	case outside > 0.25 && hasDevices(p.Target) && p.Calls < 10:
		fs.add("calls", "Record more calls to see those that follow.", nil,
			"%s of its time is outside kernels. A first call also prepares the device, and may build its code.", percent(outside))
	case outside > 0.25:
		fs.add("calls", "Return slices of numbers rather than of structs or slices, reuse them with CallInto, and leave them on a GPU with CallResident.", nil,
			"%s of its time is outside kernels, which is mostly for handing over results.", percent(outside))
	}
	if share := ratio(p.Communication, p.Time); share >= 0.1 {
		fs.add("ranks", "", nil, "%s of its time is in steps with other ranks, and so in no kernel or line.", percent(share))
	}
	if p.overlaps() {
		fs.add("calls", "", nil, "%s of its calls began during other calls. They shared the threads, and their times add up.", count(p.run.Total.Counts[recording.Overlapped]))
	}
	if p.Failures > 0 {
		fs.add("calls", "", nil, "%s of its %s calls failed or were cancelled.", count(p.Failures), count(p.Calls))
	}
	return fs
}
