package mpi

// SetPiece makes the pieces smaller. All ranks must do so at the same point.
func (t *Transport) SetPiece(bytes int) { t.piece = bytes }

// Heard returns how many alarms have arrived.
func (t *Transport) Heard() uint64 { return t.hearing.heard }
