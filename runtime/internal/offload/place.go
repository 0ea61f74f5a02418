package offload

import (
	"math"
	"slices"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/internal/plan"
	"github.com/kiln-dsl/kiln/runtime/internal/engine"
)

// Steps are placed by a model and never by timing, so that a call makes the same choices, and
// rounds in the same way, each time. The rates are per second, and are typical rather than measured.
const (
	coreAdditions = 8e9 // with vectors
	coreBytes     = 8e9
	hostBytes     = 80e9 // of all cores together

	unitAdditions   = 60e9
	unitBytes       = 12e9
	threadAdditions = 2e8 // of one thread of a device

	linkBytes  = 10e9 // from and to memory that is not pinned
	launchTime = 20e-6
)

// A demand is what some work asks of a processor.
type demand struct {
	additions float64
	chain     float64 // the additions that one thread of a device would do
	launches  float64
	touches   []plan.Access
	made      int64 // the bytes of its results
}

// A wave gives each of some independent steps to whichever processor would finish it first.
type wave struct {
	*Call
	repeats  float64
	hostBusy float64 // seconds
	busy     map[*module]float64
}

func (c *Call) newWave(repeats float64) *wave { return &wave{Call: c, repeats: repeats} }

// Takes is part of [engine.Devices]. The method behind such an If has a few dozen kernels, and
// makes a few arrays as large as the rows that it stores.
func (c *Call) Takes(lowered *engine.Step, repeats float64) bool {
	const launches, copies = 20, 4
	step := c.Steps[lowered]
	if step.Offload == nil {
		return false
	}
	stored := copies * math.Float64frombits(c.Slots[step.Offload.Stored])
	d := demand{additions: math.Float64frombits(c.Slots[step.Offload.Additions]), launches: launches, touches: step.Touches}
	m := c.newWave(repeats).choose(d, c.Forced)
	if m != nil && stored > float64(min(m.limit()-c.bytes(d.touches), c.Frame.Room())) {
		c.Log.Info("the rows that a device would store do not fit", zap.String("device", m.Name), zap.Float64("bytes", stored))
		return false
	}
	return m != nil
}

// place returns the task for a step that goes to a device, or nil.
func (w *wave) place(step Step) *task {
	if step.Device == nil {
		return nil
	}
	s := w.shapeOf(step)
	d := demand{additions: s.work * float64(s.size), chain: s.chain, launches: 1, touches: step.Touches}
	for _, array := range step.Lowered.Loop.Arrays {
		for _, column := range array.Columns {
			d.made += min(w.Frame.Product(array.Factors), 1<<48) * int64(column.ElemSize)
		}
	}
	if m := w.choose(d, w.Forced || step.Device.Chosen); m != nil {
		return &task{Call: w.Call, Step: step, module: m, shape: s}
	}
	return nil
}

func (c *Call) bytes(accesses []plan.Access) (total int64) {
	for _, a := range accesses {
		total += int64(len(span(c.Slots, a.Value)))
	}
	return total
}

// choose returns the best device, or nil if none has room, or if the CPU may do the work and is better.
func (w *wave) choose(d demand, forced bool) (best *module) {
	bytes := w.bytes(d.touches) + d.made
	traffic := min(float64(bytes), 8*d.additions)
	var least, owed float64
	for _, m := range w.modules {
		if slices.Contains(w.failed, m) || !w.fits(d, m) {
			continue
		}
		units := float64(m.Units)
		own, lasting := w.missing(d.touches, m.pool)
		if !w.Keeps {
			own += float64(d.made)
		}
		end := w.busy[m] + d.launches*launchTime + own/linkBytes/w.repeats +
			max(d.additions/(units*unitAdditions), traffic/(units*unitBytes), d.chain/threadAdditions)
		// Where lasting arrays are depends on earlier calls, so it only decides among the devices.
		if best == nil || end+lasting/linkBytes < least+owed {
			best, least, owed = m, end, lasting/linkBytes
		}
	}
	cores := float64(w.Cores)
	away, _ := w.missing(d.touches, nil)
	bandwidth := max(min(cores*coreBytes, hostBytes), linkBytes) // a transfer begins with a copy by one core
	onHost := w.hostBusy + away/linkBytes/w.repeats + max(d.additions/(cores*coreAdditions), traffic/bandwidth)
	if best == nil || !forced && onHost <= least {
		w.hostBusy = onHost
		return nil
	}
	if w.busy == nil {
		w.busy = map[*module]float64{}
	}
	w.busy[best] = least
	return best
}

func (w *wave) fits(d demand, m *module) bool {
	tooLarge := func(a plan.Access) bool { return int64(len(span(w.Slots, a.Value))) > m.MaxBuffer }
	bytes := w.bytes(d.touches) + d.made
	if bytes > m.limit()/8*7 || d.made > m.MaxBuffer || slices.ContainsFunc(d.touches, tooLarge) { // sizes are rounded up
		w.Log.Info("a kernel's arrays do not fit a device", zap.String("device", m.Name), zap.Int64("bytes", bytes))
		return false
	}
	return true
}

// missing returns the bytes that would have to be moved to p, or to the host if that is nil: those
// of the call's own arrays, and those of arrays that outlast it. A resident argument is taken to be
// on a device, as the user has asked.
func (c *Call) missing(accesses []plan.Access, p *pool) (own, lasting float64) {
	for _, access := range accesses {
		part := span(c.Slots, access.Value)
		held, present := current, false
		a, lasts := c.find(part)
		if a != nil {
			held, present = a.place(p)
		}
		switch bytes := float64(len(part)); {
		case p == nil && lasts && slices.Contains(c.Resident, a), p == nil && held == stale:
			own += bytes
		case p == nil, present, held == undefined, held == zero:
		case lasts:
			lasting += bytes
		default:
			own += bytes
		}
	}
	return own, lasting
}
