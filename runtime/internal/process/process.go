// Package process starts the workers of the Go target, and shares memory with them.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/kiln-dsl/kiln/runtime/internal/wire"
)

// A Process is a worker. It ends by itself when this process does.
type Process struct {
	cmd    *exec.Cmd
	stderr head
	exited chan struct{}

	mu    sync.Mutex
	first *Link // nil after Close
}

// Start runs the program at path. That file may be removed as soon as Start returns.
func Start(path string) (*Process, error) {
	ours, theirs, err := wire.Pair()
	if err != nil {
		return nil, err
	}
	p := &Process{cmd: exec.Command(path), exited: make(chan struct{})}
	p.first = &Link{process: p, conn: ours}
	file := os.NewFile(uintptr(theirs), "connection")
	p.cmd.ExtraFiles, p.cmd.Stderr, p.cmd.SysProcAttr = []*os.File{file}, &p.stderr, ownGroup()
	err = p.cmd.Start()
	_ = file.Close() // it is closed even if this fails
	if err != nil {
		ours.Close()
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // its ProcessState says more
		close(p.exited)
	}()
	if _, err := p.first.Receive(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// ID returns the system's number for the process.
func (p *Process) ID() int { return p.cmd.Process.Pid }

// Exited reports whether the worker is known to have ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// kill ends the worker, if it has not ended, and waits for that.
func (p *Process) kill() {
	_ = p.cmd.Process.Kill() // fails only if it has ended
	<-p.exited
}

// died returns the error for a connection that broke.
func (p *Process) died() error {
	p.kill()
	cause := p.cmd.ProcessState.String()
	if line, _, _ := strings.Cut(strings.TrimSpace(string(p.stderr)), "\n"); line != "" {
		cause += ": " + line
	}
	return fmt.Errorf("the worker process died (%s)", cause)
}

// ShareConstants returns memory that stays mapped, for calls on any link, until the worker ends.
func (p *Process) ShareConstants(bytes int) (Area, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.first.Reserve(wire.Inputs, bytes)
}

// Connect returns a new link, on which calls run beside those of the others.
func (p *Process) Connect() (*Link, error) {
	ours, theirs, err := wire.Pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.first == nil || p.first.conn.Send(wire.Message{Kind: wire.Serve}, int(theirs)) != nil {
		ours.Close()
		return nil, p.died()
	}
	return &Link{process: p, conn: ours}, nil
}

// Close ends the worker, and waits for that. The links are their holders' to close.
func (p *Process) Close() error {
	p.kill()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.first != nil {
		p.first.Close()
		p.first = nil
	}
	return nil
}

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(text []byte) (int, error) {
	const most = 1000
	*h = append(*h, text[:min(len(text), most-len(*h))]...)
	return len(text), nil
}
