// Package ranks is how the processes of one job work in step, and fail in step.
//
// Every collective step begins with a header from each rank, of a fixed size. A rank that has failed
// sends one header that says so, wherever the others are, and all then agree on one error. So no
// rank waits for a message that will not come.
package ranks

// A Transport moves bytes between the ranks of a job. All ranks call AllGather, Exchange and Close
// in the same order, one at a time. Alarm and Alarmed may be called at any time, from any goroutine.
type Transport interface {
	Rank() int
	Size() int

	// AllGather fills all, which holds the parts of the ranks end to end, and has this rank's in place.
	AllGather(all []byte, sizes []int) error
	// Exchange sends send[r] to each other rank r, and fills receive[r] from it. The ranks have agreed
	// on the lengths. Nothing is sent for an empty part, and this rank's own entries are ignored.
	Exchange(send, receive [][]byte) error

	// Alarm tells the other ranks a number, and does not wait. It does nothing after Close.
	Alarm(number uint64)
	// Alarmed returns the highest number that has arrived from another rank's Alarm, or zero.
	Alarmed() uint64

	Close() error
}
