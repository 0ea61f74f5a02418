package optimesh

// A Vec3 is a point or a direction in space.
type Vec3 = [3]float64
