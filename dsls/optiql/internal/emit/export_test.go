package emit

// AsIfLarge has small tables take the methods of large ones, until the result is called.
func AsIfLarge() (restore func()) {
	small, merged, serial := smallRows, mergedRows, serialRows
	smallRows, mergedRows, serialRows = 1, -1, -1
	return func() { smallRows, mergedRows, serialRows = small, merged, serial }
}
