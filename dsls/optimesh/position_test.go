package optimesh

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestPositionNeverWraps(t *testing.T) {
	last := math.MaxInt32
	if got := position(last); int(got) != last {
		t.Errorf("got %d, want %d", got, last)
	}
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "2³¹-1 items") {
			t.Errorf("the next gives the panic %s", message)
		}
	}()
	position(last + 1)
}
