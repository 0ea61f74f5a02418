package kiln

// WorldOf returns the World that some options compile [Across], or nil. It is for a library that is given options,
// and may then add an Across of its own, since the last one counts.
func WorldOf(opts ...Option) *World { return optioned(new(config), opts).across.world }
