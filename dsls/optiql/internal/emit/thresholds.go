package emit

// Estimates of rows at which the method changes. Every method is right for any number of rows, so
// tests lower these to reach them all.
var (
	// smallRows cost nothing, however they are kept.
	smallRows float64 = 1 << 12
	// mergedRows are sorted on one thread in a few milliseconds, by far less code than a radix sort has.
	mergedRows float64 = 1 << 15
	// serialRows are indexed on one thread in a few milliseconds, by loops that compile many times
	// faster than the parallel patterns.
	serialRows float64 = 1 << 20
)

const (
	bitsPerRow = 256 // that a bitmap may have, for each row that builds or probes it
	mostBits   = 1 << 31
	mostCells  = 1 << 26 // of a dense table, even if an estimate of the rows is far too large
)
