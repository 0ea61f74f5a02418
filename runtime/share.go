package runtime

import (
	"os"
	goruntime "runtime"
	"sync/atomic"

	"github.com/kiln-dsl/kiln/internal/ranks"
	"github.com/kiln-dsl/kiln/runtime/internal/toolchain"
)

// hostSeat is set when this process joins other ranks.
var hostSeat atomic.Pointer[ranks.Seat]

func seat() ranks.Seat {
	if s := hostSeat.Load(); s != nil {
		return *s
	}
	return ranks.Seat{OnHost: 1, OnCPUs: 1, VectorBytes: toolchain.VectorBytes()}
}

func (services) Share() (threads int, bytes int64) {
	return threadShare(), machineLimit() / int64(seat().OnHost)
}

// threadShare divides the threads among the ranks that have the same processors.
func threadShare() int {
	threads, sharers := goruntime.GOMAXPROCS(0), seat().OnCPUs
	if sharers > 1 && os.Getenv("GOMAXPROCS") != "" { // that is meant for each
		return max(1, min(threads, goruntime.NumCPU()/sharers))
	}
	return max(1, threads/sharers)
}

// deviceShare deals one device to each rank of a host that has several ranks.
func deviceShare(numbers []int) []int {
	if s := seat(); s.OnHost > 1 && len(numbers) > 0 {
		return []int{numbers[s.Number%len(numbers)]}
	}
	return numbers
}
