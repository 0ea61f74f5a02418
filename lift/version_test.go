package lift_test

import (
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/oracle"
	"github.com/kiln-dsl/kiln/lift/testdata/version1"
)

func TestKeptTwinsAgree(t *testing.T) {
	t.Parallel()
	for _, p := range []twins{
		{version1.Scalars, version1.StagedScalars}, {version1.Slices, version1.StagedSlices},
		{version1.Add, version1.StagedAdd}, {version1.Structs, version1.StagedStructs}, {version1.Meanings, version1.StagedMeanings},
	} {
		const trials = 30
		compiled, panics := oracle.Compile(t, p.original, p.staged, kiln.Target("interp")), 0
		for seed := range trials {
			if compiled.Agree(compiled.Random(uint64(seed), seed%8)) {
				panics++
			}
		}
		if panics > trials/2 {
			t.Errorf("%d of %d calls of %s panic, which shows too little", panics, trials, p.name())
		}
	}
}
