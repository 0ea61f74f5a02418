package ranks

import (
	"encoding/binary"
	"fmt"
	"os"
	"regexp"
	"slices"
)

// version is that of all that ranks say to each other. The greeting itself must never change.
const version = 1

// A Process says where a rank runs.
type Process struct {
	Host string
	CPUs string // the same for ranks that may run on the same ones

	VectorBytes int
}

// ThisProcess returns the description.
func ThisProcess(vectorBytes int) Process {
	host, _ := os.Hostname()                      // ranks on hosts with no name take smaller shares than they could
	status, _ := os.ReadFile("/proc/self/status") // without it, the ranks of a host are taken to share all processors
	return Process{host, string(regexp.MustCompile(`Cpus_allowed_list:.*`).Find(status)), vectorBytes}
}

// A Seat is the place of a rank among those on its host.
type Seat struct {
	Number int // from zero, in rank order
	OnHost int // the ranks there
	OnCPUs int // those of them that have the same processors as this one

	// VectorBytes is the least of any rank. With their own widths, ranks would round one sum differently.
	VectorBytes int
}

// A greeting is the first thing that a rank says.
type greeting struct {
	Version     uint64
	ByteOrder   [8]byte
	Host, CPUs  uint64
	VectorBytes uint64
}

// Greet checks that the ranks understand each other, and returns the seat of this one.
func Greet(t Transport, p Process) (Seat, error) {
	mine := greeting{Version: version, Host: SiteOf(p.Host), CPUs: SiteOf(p.CPUs), VectorBytes: uint64(p.VectorBytes)}
	binary.NativeEndian.PutUint64(mine.ByteOrder[:], 0x0102030405060708)
	return greet(t, mine)
}

func greet(t Transport, mine greeting) (seat Seat, err error) {
	size := binary.Size(mine)
	text, all := make([]byte, size*t.Size()), make([]greeting, t.Size())
	if _, err := binary.Encode(text[size*t.Rank():], binary.LittleEndian, mine); err != nil {
		return seat, err
	}
	if err := t.AllGather(text, slices.Repeat([]int{size}, len(all))); err != nil {
		return seat, err
	}
	if _, err := binary.Decode(text, binary.LittleEndian, all); err != nil {
		return seat, err
	}
	seat.VectorBytes = int(mine.VectorBytes)
	for r, g := range all {
		seat.VectorBytes = min(seat.VectorBytes, int(g.VectorBytes))
		switch {
		case g.Version != all[0].Version:
			return seat, &Error{r, fmt.Errorf("%w: it speaks version %d of Kiln's protocol, and rank 0 version %d; start the same binary on all", ErrOutOfStep, g.Version, all[0].Version)}
		case g.ByteOrder != all[0].ByteOrder:
			return seat, &Error{r, fmt.Errorf("%w: it and rank 0 store the bytes of a number in different orders", ErrOutOfStep)}
		case g.Host != mine.Host:
			continue
		case r == t.Rank():
			seat.Number = seat.OnHost
		}
		if seat.OnHost++; g.CPUs == mine.CPUs {
			seat.OnCPUs++
		}
	}
	return seat, nil
}
