//go:build !(linux || darwin)

package wire

import "errors"

// Unsupported returns why this system cannot run workers.
func Unsupported() error { return errors.New("its workers run only on Linux and macOS") }

// Pair fails, so there is never a connection.
func Pair() (a, b Conn, err error) { return 0, 0, Unsupported() }

// Send fails.
func (Conn) Send(Message, int) error { return Unsupported() }

// Receive fails.
func (Conn) Receive() (m Message, file int, err error) { return m, NoFile, Unsupported() }

// Close does nothing.
func (Conn) Close() {}

// CloseFile does nothing.
func CloseFile(int) {}

// Map fails.
func Map(int, int) ([]byte, error) { return nil, Unsupported() }

// Unmap does nothing.
func Unmap([]byte) {}
