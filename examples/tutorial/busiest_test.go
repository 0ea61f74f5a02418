package main

import (
	"slices"
	"testing"

	"github.com/kiln-dsl/kiln/kilntest"
)

func TestBusiest(t *testing.T) {
	got, err := kilntest.Compile3(t, busiest).Call(homes, depots, 1)
	if want := []Load{{First: "Rome", Second: 2}}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}
