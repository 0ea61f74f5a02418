package engine

import (
	"sync/atomic"
	"time"
)

// A Tracer is told what the kernels of a profiled program do. Calls come from many goroutines.
type Tracer interface {
	Now() time.Duration
	// Digest may not keep the events. They end with a whole run of a kernel.
	Digest(events []Event)
}

// An Event is something that happened to a step. It has no pointers, so that a worker process can send it.
type Event struct {
	Kind       EventKind
	Lane       int16 // the worker, or the device
	Step       int32 // or -1
	Start, End time.Duration
	Amount     int64
}

// An EventKind says what happened.
type EventKind uint8

// The kinds, with their amounts.
const (
	Worked      EventKind = iota // bytes allocated
	Served                       // the same, by the caller, before or after the chunks
	Waited                       // none
	Launched                     // none
	Uploaded                     // bytes
	Downloaded                   // bytes
	Watched                      // the next of the step's watched slots, and then of its counters, for the run that follows; absent after a failure
	Ran                          // its share of the wave's time; the lane is how many workers that had
	RanOnDevice                  // bytes allocated
)

// Watch appends the events for the watched slots of a step that has just run.
func (f *Frame) Watch(events []Event, step *Step) []Event {
	if f.Running() {
		for _, slot := range step.Watched {
			events = append(events, Event{Kind: Watched, Amount: int64(f.slots[slot])})
		}
	}
	return events
}

// collect takes what a worker has counted for the task. Other tasks may call the same functions.
func (t *task) collect(w *worker) {
	for i, counter := range t.step.Counters {
		if n := w.counters[counter]; n != 0 {
			atomic.AddInt64(&t.counts[i], n)
			w.counters[counter] = 0
		}
	}
}

// A trace gathers the events of a frame. Its methods do nothing if it is nil.
type trace struct {
	*Frame
	events      []Event
	busy        []time.Duration // by step, in this wave
	start, mark time.Duration   // of the wave; of what the caller has done since
	digested    time.Duration
	team        int
}

func (t *trace) begin() {
	if t != nil {
		t.start = t.Tracer.Now()
		t.mark, t.callingWorker().newBytes = t.start, 0
	}
}

// served ends some work of the caller's for a step.
func (t *trace) served(step *Step) {
	if t != nil {
		t.note(t.callingWorker().event(Served, step, t.mark))
	}
}

func (w *worker) event(kind EventKind, step *Step, start time.Duration) Event {
	e := Event{Kind: kind, Step: int32(step.ID), Start: start, End: w.frame.Tracer.Now(), Amount: w.newBytes}
	w.newBytes = 0
	return e
}

// suspend stops the clock of a kernel, and returns the time. Unless that leaves a gap between
// two spans, of which there can only be so many, it makes the start of the span late.
func (w *worker) suspend(gap bool) time.Duration {
	const mostSpans = 1024
	if !gap || len(w.spans) >= mostSpans {
		return w.frame.Tracer.Now()
	}
	e := w.event(Worked, w.step, w.since)
	w.spans, w.since = append(w.spans, e), e.End
	return e.End
}

func (w *worker) resume(suspended time.Duration) {
	away := w.frame.Tracer.Now() - suspended
	w.since, w.away = w.since+away, w.away+away
}

func (t *trace) note(e Event) {
	if more := int(e.Step) + 1 - len(t.busy); more > 0 {
		t.busy = append(t.busy, make([]time.Duration, more)...)
	}
	t.busy[e.Step] += e.End - e.Start
	t.events, t.mark = append(t.events, e), max(t.mark, e.End)
}

// joined takes what the workers have done. Their waits are put down to the step that ended last.
func (t *trace) joined(tasks []*task, workers int) {
	if t == nil {
		return
	}
	forked, chunks := t.mark, 0
	for _, task := range tasks {
		chunks += task.Chunks()
	}
	t.team = min(workers, chunks)
	var last Event
	for i := range t.team {
		for _, e := range t.spansOf(i) {
			if e.Lane = int16(i); e.End >= last.End {
				last = e
			}
			t.note(e)
		}
	}
	for i := range t.team {
		wait := func(start, end time.Duration) {
			if end > start && t.team > 1 {
				t.events = append(t.events, Event{Kind: Waited, Lane: int16(i), Step: last.Step, Start: start, End: end})
			}
		}
		if spans := t.spansOf(i); len(spans) == 0 {
			wait(forked, t.mark)
		} else {
			wait(forked, spans[0].Start)
			wait(spans[len(spans)-1].End, t.mark)
			t.workers[i].spans = spans[:0]
		}
	}
}

func (t *trace) spansOf(worker int) []Event {
	if w := t.workers[worker]; w != nil {
		return w.spans
	}
	return nil
}

// end shares the time of a wave among its tasks, by how busy they kept the workers. None gets the share of other ranks.
func (t *trace) end(tasks []*task) {
	if t == nil {
		return
	}
	var busy time.Duration
	for _, w := range t.workers {
		if w != nil {
			busy, w.away = busy+w.away, 0
		}
	}
	for _, task := range tasks {
		busy += t.busy[task.step.ID]
	}
	for _, task := range tasks {
		id := task.step.ID
		share := float64(t.mark-t.start) * float64(t.busy[id]) / float64(max(busy, 1))
		if t.events = t.Watch(t.events, task.step); t.Running() {
			for _, n := range task.counts {
				t.events = append(t.events, Event{Kind: Watched, Amount: n})
			}
		}
		t.events = append(t.events, Event{Kind: Ran, Lane: int16(min(t.team, task.Chunks())), Step: int32(id), Amount: int64(share)})
		t.busy[id] = 0
	}
	// A process may end at any time, and its profile should lack little.
	if len(t.events) >= 1024 || t.mark-t.digested >= 10*time.Millisecond {
		t.flush()
	}
}

func (t *trace) flush() {
	if t != nil && len(t.events) > 0 {
		t.Tracer.Digest(t.events)
		t.events, t.digested = t.events[:0], t.mark
	}
}
