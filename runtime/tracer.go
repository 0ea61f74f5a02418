package runtime

import (
	"time"

	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/internal/recording"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/runtime/internal/engine"
)

// A tracer turns the events of a program into the counters and the timeline of a recording.
type tracer struct {
	*recording.Meter
	models map[int]*plan.Model // by step

	// These are guarded by the meter.
	watched  []uint64
	estimate plan.Estimate
}

// newTracer returns nil unless the program is profiled.
func (p *program) newTracer() engine.Tracer {
	meter := sealed.Open(p.config.Meter)
	if meter == nil {
		return nil
	}
	t := &tracer{Meter: meter, models: map[int]*plan.Model{}}
	for _, step := range p.steps {
		if step.Model != nil {
			t.models[step.ID] = step.Model
		}
	}
	return t
}

var spanKinds = [...]recording.SpanKind{
	engine.Worked: recording.Work, engine.Served: recording.Merge, engine.Waited: recording.Wait,
	engine.Launched: recording.Launch, engine.Uploaded: recording.Upload, engine.Downloaded: recording.Download,
}

// Digest is part of [engine.Tracer].
func (t *tracer) Digest(events []engine.Event) {
	t.Enter(func(entry recording.Entry) {
		for _, e := range events {
			switch e.Kind {
			case engine.Watched:
				t.watched = append(t.watched, uint64(e.Amount))
			case engine.Ran, engine.RanOnDevice:
				t.ran(entry, e)
			default:
				spent(entry, e)
			}
		}
	})
}

func spent(entry recording.Entry, e engine.Event) {
	const brief = 2 * time.Microsecond // a wait or a merge that would only crowd the timeline
	step, took := int(e.Step), e.End-e.Start
	switch e.Kind {
	case engine.Worked, engine.Served:
		entry.Busy(step, int(e.Lane), took)
		entry.Add(step, recording.Allocated, float64(e.Amount))
	case engine.Waited:
		entry.Add(step, recording.Waiting, float64(took))
	case engine.Launched:
		entry.Add(step, recording.DeviceTime, float64(took))
	case engine.Uploaded:
		entry.Add(step, recording.TransferTime, float64(took))
		entry.Add(step, recording.Uploaded, float64(e.Amount))
	case engine.Downloaded:
		entry.Add(step, recording.TransferTime, float64(took))
		entry.Add(step, recording.Downloaded, float64(e.Amount))
	}
	if took >= brief || e.Kind != engine.Served && e.Kind != engine.Waited {
		entry.Span(recording.Span{Kind: spanKinds[e.Kind], Lane: int(e.Lane), Index: step, Start: e.Start, End: e.End, Bytes: e.Amount})
	}
}

func (t *tracer) ran(entry recording.Entry, e engine.Event) {
	step := int(e.Step)
	if entry.Add(step, recording.Runs, 1); e.Kind == engine.RanOnDevice {
		entry.Add(step, recording.DeviceRuns, 1)
		entry.Add(step, recording.Allocated, float64(e.Amount))
	} else if entry.Add(step, recording.Time, float64(e.Amount)); e.Lane > 1 {
		entry.Add(step, recording.SharedRuns, 1)
	}
	if model, est := t.models[step], &t.estimate; len(t.watched) >= len(model.Watched) {
		est.Evaluate(model, t.watched)
		for term, r := range est.Parts {
			entry.Repeat(step, term, r.Passes)
		}
		entry.Add(step, recording.Elements, est.Elements)
		entry.Add(step, recording.Moved, est.Moved)
		entry.Add(step, recording.Flops32, est.Flops32)
		entry.Add(step, recording.Flops64, est.Flops64)
		entry.Add(step, recording.GuessedFlops, est.GuessedFlops)
	}
	t.watched = t.watched[:0]
}

// building returns a function that records the loading of some code, from now on.
func (c Config) building() (done func(fromCache bool)) {
	meter := sealed.Open(c.Meter)
	if meter == nil {
		return func(bool) {}
	}
	start := meter.Now()
	return func(fromCache bool) { meter.Built(start, fromCache) }
}
