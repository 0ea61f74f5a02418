package main

import "math"

//go:generate go run github.com/kiln-dsl/kiln/cmd/kiln gen

// A Place is a point on Earth, in degrees.
type Place struct {
	Name     string
	Lat, Lon float64
}

//kiln:lift
func kilometres(a, b Place) float64 {
	const radius, degree = 6371, math.Pi / 180
	north, east := math.Sin((b.Lat-a.Lat)*degree/2), math.Sin((b.Lon-a.Lon)*degree/2)
	return 2 * radius * math.Asin(math.Sqrt(north*north+math.Cos(a.Lat*degree)*math.Cos(b.Lat*degree)*east*east))
}

// Nearest returns, for each home, the index of the nearest depot.
//
//kiln:lift
func Nearest(homes, depots []Place) []int {
	nearest := make([]int, len(homes))
	for i, home := range homes {
		least, at := kilometres(home, depots[0]), 0
		for j, depot := range depots {
			if d := kilometres(home, depot); d < least {
				least, at = d, j
			}
		}
		nearest[i] = at
	}
	return nearest
}
