package engine

import "github.com/kiln-dsl/kiln/runtime/internal/pool"

// run runs a graph, and reports whether the call is still going.
func (f *Frame) run(g *Graph) bool {
	for _, wave := range g.Waves {
		f.runWave(wave.Steps)
		for _, step := range wave.Steps {
			if step.Graphs != nil && f.Running() {
				f.runControl(step)
			}
		}
		if !f.Running() {
			break
		}
		f.release(wave.Release)
	}
	return f.Running()
}

// runWave runs the kernels among the steps side by side, wherever they are best run.
func (f *Frame) runWave(steps []*Step) {
	if f.Devices == nil {
		f.runKernels(steps)
		return
	}
	f.runKernels(f.Devices.Start(steps, f.repeats))
	f.runKernels(f.Devices.Finish())
}

// runKernels runs them on this machine's threads.
func (f *Frame) runKernels(steps []*Step) {
	count, heavyChunks := 0, 0
	for _, step := range steps {
		if step.Graphs != nil {
			continue
		}
		if count == 0 {
			f.trace.begin()
		}
		if count == len(f.tasks) {
			f.tasks = append(f.tasks, &task{Frame: f})
		}
		t := f.tasks[count]
		if count++; t.prepare(step) {
			heavyChunks += t.Chunks()
		}
		f.trace.served(step)
	}
	tasks, workers := f.tasks[:count], 1
	if heavyChunks > 1 {
		workers = f.Threads
	}
	pool.Run(workers, tasks)
	f.trace.joined(tasks, workers)

	for _, t := range tasks {
		if t.step.Loop != nil && f.Running() {
			t.finishLoop()
			f.trace.served(t.step)
		}
	}
	f.trace.end(tasks)
	f.adopt(f.workers[:workers], tasks)
}

// adopt gives each block that left the workers to the outputs that point into it, or else frees it.
func (f *Frame) adopt(workers []*worker, tasks []*task) {
	old := len(f.blocks)
	for _, w := range workers {
		if w != nil {
			f.blocks = append(f.blocks, w.kept...)
			clear(w.kept)
			w.kept = w.kept[:0]
			w.trim()
		}
	}
	for _, t := range tasks {
		for _, v := range t.step.Outputs {
			if f.Running() {
				f.claim(v)
			}
		}
	}
	claimed := f.blocks[:old]
	for _, b := range f.blocks[old:] {
		if b.Refs > 0 {
			claimed = append(claimed, b)
		} else {
			f.budget.Free(b)
		}
	}
	clear(f.blocks[len(claimed):])
	f.blocks = claimed
}

func (f *Frame) runControl(step *Step) {
	if step.Whole != nil && f.Estimate(step.Work) < chunkWork {
		f.runWave([]*Step{step.Whole})
		return
	}
	yield := func(g *Graph) bool {
		if !f.run(g) {
			return false
		}
		f.move(step.Outputs, g.Results)
		f.release(g.Release)
		return true
	}
	holds := func(slot Slot) bool { return uint8(f.slots[slot]) != 0 }
	outer := f.repeats
	defer func() { f.repeats = outer }()
	switch first := step.Graphs[0]; step.Control {
	case If:
		if !holds(step.Operand) && (f.Devices == nil || !f.Devices.Takes(step, f.repeats)) {
			first = step.Graphs[1]
		}
		yield(first)
	case For:
		f.move(step.Outputs, step.Start)
		n := int64(f.slots[step.Operand])
		for i := range n {
			f.repeats = outer * float64(n-i)
			if f.slots[step.Index] = uint64(i); !yield(first) {
				break
			}
		}
	default:
		f.move(step.Outputs, step.Start)
		for f.run(first) && holds(first.Results[0].Slot) && yield(step.Graphs[1]) {
			f.repeats += outer // a loop is likely to go on for as long as it has
		}
	}
}
