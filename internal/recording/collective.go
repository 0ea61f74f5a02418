package recording

import (
	"time"

	"github.com/kiln-dsl/kiln/ir"
)

// A Collective is a step that the ranks of a job take together, as one of them sees it.
type Collective struct {
	Kind    string `json:"kind"`
	Within  string `json:"within"` // the name of what it is a part of
	At      ir.Pos `json:"at"`
	Rank    int    `json:"rank"`
	Ranks   int    `json:"ranks"`
	Program int    `json:"program"` // in whose calls it is, or -1
}

// A Cost is that of one or more runs of a [Collective].
type Cost struct {
	Time, Waited   time.Duration // in all; and for the other ranks to arrive
	Sent, Received int64         // bytes
}

// CollectiveRuns are those of one.
type CollectiveRuns struct {
	Collective
	Cost
	Runs int
}

const collectiveCounters = 5

func (c Cost) counters() [collectiveCounters]float64 {
	return [...]float64{1, float64(c.Time), float64(c.Waited), float64(c.Sent), float64(c.Received)}
}

func (c Collective) runs(counts []float64) CollectiveRuns {
	large := func(i int) int64 { return int64(min(counts[i], 1<<62)) }
	return CollectiveRuns{c, Cost{time.Duration(large(1)), time.Duration(large(2)), large(3), large(4)}, whole(counts[0])}
}

// AddCollective adds one run, which was in a call of the meter's program if that is not nil. It sets c.Program.
func (w *Writer) AddCollective(c Collective, during *Meter, start time.Time, cost Cost) {
	c.Kind, c.Within, c.Program = clip(c.Kind), clip(c.Within), -1
	if during != nil && during.Writer == w {
		c.Program = during.number
	}
	w.addSource(c.At.File)
	w.update(func() {
		t, known := w.collectives[c]
		if !known && len(w.collectives) >= MaxCollectives {
			c = Collective{Kind: "steps past the recording's limit", Rank: c.Rank, Ranks: c.Ranks, Program: -1}
			t, known = w.collectives[c]
		}
		if !known {
			t = tally{len(w.collectives), w.file.section(collectiveSection, describe(c), collectiveCounters)}
			w.collectives[c] = t
		}
		for i, x := range cost.counters() {
			t.add(i, x)
		}
		// The recording may have begun during the step.
		at := func(d time.Duration) time.Duration { return max(start.Sub(w.started)+d, 0) }
		w.addSpan(Span{Kind: Await, Index: t.number, Start: at(0), End: at(cost.Waited)})
		if cost.Time > cost.Waited {
			w.addSpan(Span{Kind: Communicate, Index: t.number, Start: at(cost.Waited), End: at(cost.Time), Bytes: cost.Sent + cost.Received})
		}
	})
}
