package process

import (
	"errors"
	"fmt"

	"github.com/kiln-dsl/kiln/runtime/internal/wire"
)

// A Link is a connection to a worker, and the memory that is shared through it. It is for one
// goroutine at a time, and after an error it can only be closed.
type Link struct {
	process *Process
	conn    wire.Conn
	areas   [wire.Areas]Area
}

// An Area is memory that a worker has mapped too.
type Area struct {
	Bytes  []byte
	Remote uint64 // its address in the worker
}

// Send sends a message.
func (l *Link) Send(m wire.Message) error { return l.send(m, wire.NoFile) }

func (l *Link) send(m wire.Message, file int) error {
	if l.conn.Send(m, file) != nil {
		return l.process.died()
	}
	return nil
}

// Receive waits for a message.
func (l *Link) Receive() (wire.Message, error) {
	m, _, err := l.conn.Receive()
	if err != nil {
		return m, l.process.died()
	}
	return m, nil
}

// Area returns an area as it is.
func (l *Link) Area(which wire.Area) Area { return l.areas[which] }

// Reserve returns an area that has at least the given bytes. If it must grow, its contents are lost.
func (l *Link) Reserve(which wire.Area, bytes int) (Area, error) {
	area := &l.areas[which]
	if bytes <= len(area.Bytes) {
		return *area, nil
	}
	bytes = max(bytes, 2*len(area.Bytes))
	wire.Unmap(area.Bytes)
	*area = Area{}

	failed := func(cause error) (Area, error) {
		return Area{}, fmt.Errorf("sharing %d bytes with the worker process: %w", bytes, cause)
	}
	file, err := memoryFile(bytes)
	if err != nil {
		return failed(err)
	}
	defer func() { _ = file.Close() }() // the mappings keep it
	if area.Bytes, err = wire.Map(int(file.Fd()), bytes); err != nil {
		return failed(err)
	}
	if err := l.send(wire.Message{Kind: wire.Share, Args: wire.Args{int64(which), int64(bytes)}}, int(file.Fd())); err != nil {
		return Area{}, err
	}
	reply, err := l.Receive()
	if area.Remote = uint64(reply.Args[0]); err == nil && area.Remote == 0 {
		return failed(errors.New("it cannot map them"))
	}
	return *area, err
}

// Close frees the connection and its memory, in both processes.
func (l *Link) Close() {
	l.conn.Close()
	for _, area := range l.areas {
		wire.Unmap(area.Bytes)
	}
}
