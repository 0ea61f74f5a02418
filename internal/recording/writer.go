package recording

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// A Writer makes a recording. It is safe for concurrent use, and does nothing once it has failed or been closed.
type Writer struct {
	path    string
	started time.Time
	failed  func(error)
	sources sync.Map // the paths that have been looked for

	mu          sync.Mutex
	file        *file
	stopped     bool
	programs    int
	running     int // calls
	regions     map[string]tally
	collectives map[Collective]tally
	spans       []*area
	seen        int // spans
}

// A tally is the counters of a region or a collective, and its place among those.
type tally struct {
	number int
	*area
}

// Create starts a recording. Failed is told if it cannot go on.
func Create(path string, h Header, failed func(error)) (*Writer, error) {
	w := &Writer{path: path, started: time.Now(), failed: failed, regions: map[string]tally{}, collectives: map[Collective]tally{}}
	h.Started = w.started
	var err error
	w.file, err = create(path, h)
	return w, w.explain(err)
}

func (w *Writer) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("recording a profile in %s: %w", w.path, err)
}

// Now returns the time since the recording started.
func (w *Writer) Now() time.Duration { return time.Since(w.started) }

// update runs a change under the lock. Mapped memory faults if the file is truncated or the disk is full.
func (w *Writer) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if value := recover(); value != nil {
			if _, fault := value.(interface{ Addr() uintptr }); !fault {
				panic(value)
			}
			w.file.err = errors.New("the file has been truncated, or the disk is full")
		}
		if w.stopped = w.file.err != nil; w.stopped {
			w.failed(w.explain(w.file.err))
		}
	}()
	change()
}

// Close ends the recording, and returns what stopped it early, if anything did.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	f := w.file
	if w.file, w.stopped = nil, true; f == nil {
		return nil
	}
	return w.explain(f.close())
}

// AddLimits adds those of the machine.
func (w *Writer) AddLimits(l Limits) {
	w.update(func() { w.file.section(limitsSection, describe(l), 0) })
}

// AddProgram adds a program and its source files. It returns nil if that is not to be recorded.
func (w *Writer) AddProgram(p *Program) (m *Meter) {
	for _, pos := range p.Positions {
		w.addSource(pos.File)
	}
	d, rows := describe(p), p.rows() // before taking the lock, which calls need
	w.update(func() {
		if !w.hasRoom(d, rows[len(rows)-1]) {
			w.file.header.add(programsOmitted, 1)
			return
		}
		m = &Meter{w, w.programs, p.Threads, rows, w.file.section(programSection, d, rows[len(rows)-1])}
		w.programs++
	})
	return m
}

// rows returns where that of the program starts, then that of each step, and last where they end.
func (p *Program) rows() []int {
	starts := []int{0, p.rowLength(0)}
	for i, step := range p.Steps {
		starts = append(starts, starts[i+1]+p.rowLength(step.Terms))
	}
	return starts
}

// hasRoom leaves plenty for what else a recording has.
func (w *Writer) hasRoom(d description, counters int) bool {
	return w.programs < MaxPrograms && w.file.size+int64(len(d.zipped)+8*counters) <= MaxBytes/2 && w.file.unzipped+d.unzipped <= maxUnzipped/2
}

// addSource leaves out a file that it cannot read. The report will say that it is missing.
func (w *Writer) addSource(path string) {
	if _, known := w.sources.Load(path); known { // which, unlike the next, allocates nothing
		return
	} else if _, known = w.sources.LoadOrStore(path, true); known {
		return
	}
	if source, ok := ReadSource(path); ok {
		d := describe(source)
		w.update(func() {
			if w.hasRoom(d, 0) {
				w.file.section(sourceSection, d, 0)
			}
		})
	}
}

// AddRegion adds one run of a region of the user's Go code, which ends now.
func (w *Writer) AddRegion(name string, start time.Duration) {
	end, name := w.Now(), clip(name)
	w.update(func() {
		r, known := w.regions[name]
		switch {
		case known:
		case len(w.regions) == MaxRegions:
			w.file.header.add(regionsOmitted, 1)
			return
		default:
			r = tally{len(w.regions), w.file.section(regionSection, describe(name), 2)}
			w.regions[name] = r
		}
		r.add(0, 1)
		r.add(1, float64(end-start))
		w.addSpan(Span{Kind: Region, Index: r.number, Start: start, End: end})
	})
}

func clip(name string) string {
	const longest = 256 // bytes
	return name[:min(len(name), longest)]
}

func (w *Writer) addSpan(s Span) {
	slot := w.seen
	if slot >= MaxSpans {
		slot = MaxSpans/2 + slot%(MaxSpans/2)
	}
	if slot/sectionSpans == len(w.spans) {
		w.spans = append(w.spans, w.file.section(spansSection, describe(nil), sectionSpans*spanWords))
	}
	for i, word := range s.words() {
		w.spans[slot/sectionSpans].set(slot%sectionSpans*spanWords+i, word)
	}
	w.seen++
	w.file.header.add(spansSeen, 1)
}

// A Meter is the counters of one program.
type Meter struct {
	*Writer
	number, threads int
	rows            []int
	counts          *area
}

// An Entry changes the counters of a program. Step -1 stands for the program itself.
type Entry struct{ m *Meter }

// Enter makes some changes, unless the recording has ended.
func (m *Meter) Enter(change func(Entry)) { m.update(func() { change(Entry{m}) }) }

// Add adds to a counter.
func (e Entry) Add(step int, c Counter, x float64) { e.m.counts.add(e.m.rows[step+1]+int(c), x) }

// Busy adds to the time of a worker.
func (e Entry) Busy(step, worker int, d time.Duration) {
	e.Add(step, counters+Counter(worker), float64(d))
}

// Repeat adds to the repeats of a term.
func (e Entry) Repeat(step, term int, times float64) {
	e.Add(step, counters+Counter(e.m.threads+term), times)
}

// Span adds one to the timeline.
func (e Entry) Span(s Span) {
	s.Program = e.m.number
	e.m.addSpan(s)
}

// Begin notes the start of a call, and returns its time.
func (m *Meter) Begin() time.Duration {
	m.Enter(func(e Entry) {
		if e.Add(-1, Begun, 1); m.running > 0 {
			e.Add(-1, Overlapped, 1)
		}
		m.running++
	})
	return m.Now()
}

// Called adds a call that has begun, and that ends now. It is made to be deferred.
func (m *Meter) Called(start time.Duration, err *error) {
	s := Span{Kind: Call, Index: -1, Start: start, End: m.Now()}
	m.Enter(func(e Entry) {
		e.count(s, Runs, Time, Failures, *err != nil)
		m.running--
	})
}

// Built adds the loading of some code, which ends now.
func (m *Meter) Built(start time.Duration, fromCache bool) {
	s := Span{Kind: Build, Index: -1, Start: start, End: m.Now()}
	m.Enter(func(e Entry) { e.count(s, Builds, BuildTime, CacheHits, fromCache) })
}

func (e Entry) count(s Span, runs, total, special Counter, isSpecial bool) {
	e.Add(-1, runs, 1)
	e.Add(-1, total, float64(s.End-s.Start))
	if e.Span(s); isSpecial {
		e.Add(-1, special, 1)
	}
}
