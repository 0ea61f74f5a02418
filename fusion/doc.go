// Package fusion has loop fusion and the graph passes around it.
//
// The passes run in the order [LowerDefs], [Regroup], [Lower], [Hoist], [Fuse], [Split], [Hoist], [Fuse].
// Fusion runs before the split so that a row passes from producer to consumer as one value, and
// again after it for the loops that the split itself makes. Streams and sorts must have been
// written out as loops by the time of the split.
package fusion
