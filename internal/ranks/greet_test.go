package ranks

import (
	"slices"
	"testing"
)

func TestSeats(t *testing.T) {
	processes := []Process{{"a", "0-3", 64}, {"b", "0-3", 32}, {"a", "4-7", 64}, {"a", "0-3", 64}}
	seats := make([]Seat, len(processes))
	errs := each(t, len(seats), func(w *World) (err error) {
		seats[w.Rank()], err = Greet(w, processes[w.Rank()])
		return err
	})
	if want := []Seat{{0, 3, 2, 32}, {0, 1, 1, 32}, {1, 3, 1, 32}, {2, 3, 2, 32}}; !slices.Equal(seats, want) {
		t.Errorf("got %v and the errors %v, want %v", seats, errs, want)
	}
}

func TestStrangersAreRefused(t *testing.T) {
	for text, stranger := range map[string]greeting{"version 7 of": {Version: 7}, "different orders": {ByteOrder: [8]byte{1}}} {
		errs := each(t, 3, func(w *World) error {
			_, err := greet(w, []greeting{{}, stranger, {}}[w.Rank()])
			return err
		})
		wantSame(t, errs, text)
		wantSame(t, errs, "rank 1: ")
	}
}
