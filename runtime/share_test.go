package runtime

import (
	goruntime "runtime"
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln/internal/ranks"
)

func TestShares(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(8))
	defer hostSeat.Store(nil)
	for _, test := range []struct {
		seat    ranks.Seat
		threads int
		devices []int
	}{
		{ranks.Seat{Number: 0, OnHost: 1, OnCPUs: 1}, 8, []int{0, 2}},
		{ranks.Seat{Number: 1, OnHost: 4, OnCPUs: 1}, 8, []int{2}},
		{ranks.Seat{Number: 2, OnHost: 3, OnCPUs: 3}, 2, []int{0}},
		{ranks.Seat{Number: 9, OnHost: 10, OnCPUs: 10}, 1, []int{2}},
	} {
		hostSeat.Store(&test.seat)
		threads, bytes := services{}.Share()
		devices := deviceShare([]int{0, 2})
		if threads != test.threads || bytes != ThisMachine().MemoryLimit/int64(test.seat.OnHost) || !slices.Equal(devices, test.devices) {
			t.Errorf("%+v: got %d threads, %d bytes and the devices %v", test, threads, bytes, devices)
		}
	}
}
