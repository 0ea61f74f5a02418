package signals

// A FrozenThread is like that of [Freeze], but lasts, for a library that must be ended on the thread that started it.
type FrozenThread struct {
	work chan func()
	done chan struct{}
}

// NewFrozenThread starts one.
func NewFrozenThread() *FrozenThread {
	t := &FrozenThread{make(chan func()), make(chan struct{})}
	go onMutedThread(func() {
		for f := range t.work {
			Restore(f)
			t.done <- struct{}{}
		}
	})
	return t
}

// Do calls f on the thread, and waits for it.
func (t *FrozenThread) Do(f func()) {
	t.work <- f
	<-t.done
}

// End ends the thread.
func (t *FrozenThread) End() { close(t.work) }
