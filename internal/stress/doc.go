// Package stress holds the tests of many goroutines, many processes and huge arrays. They are apart
// from the rest so that building them for the race detector costs little.
package stress
