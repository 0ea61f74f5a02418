package kiln

import (
	"fmt"
	"io"
	"sync"
)

// A lineWriter lets concurrent calls print to one writer. It turns a panic into an error, because
// it is called from inside kernels, on any goroutine.
type lineWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lineWriter) Write(line []byte) (n int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the writer panicked: %v", value)
		}
	}()
	return l.w.Write(line)
}
