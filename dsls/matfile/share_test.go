package matfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

func save(t *testing.T, contents ...string) (paths []string) {
	dir := t.TempDir()
	for i, content := range contents {
		paths = append(paths, filepath.Join(dir, fmt.Sprint("part", i)))
		testkit.Must(0, os.WriteFile(paths[i], []byte(content), 0o600))
	}
	return paths
}

// counting returns a .npy file whose values count from 0.
func counting(order string, rows, cols int) string {
	var data []byte
	for i := range rows * cols {
		data = binary.LittleEndian.AppendUint32(data, uint32(i))
	}
	return npyFile(1, "'<i4'", order, fmt.Sprintf("(%d, %d)", rows, cols), string(data))
}

func readShares(t *testing.T, ranks int, paths []string) ([]Matrix, []error) {
	shares, errs := make([]Matrix, ranks), make([]error, ranks)
	testkit.Must(0, kiln.Simulate(ranks, func(w *kiln.World) error {
		shares[w.Rank()], errs[w.Rank()] = ReadShare(t.Context(), w, paths)
		return nil
	}))
	return shares, errs
}

func TestSharesMakeTheWhole(t *testing.T) {
	const market = "%%MatrixMarket matrix "
	symmetric := market + "coordinate real symmetric\n4 4 4\n1 1 1\n3 1 2\n4 2 3\n3 1 4\n"
	for _, files := range [][]string{
		{counting("False", 5000, 3)}, {counting("True", 5000, 3)}, {testkit.Gzip(counting("False", 5000, 3))}, {testkit.Gzip(counting("True", 7, 2))},
		{counting("False", 2, 1)}, {counting("False", 0, 3)}, {counting("True", 4, 0)},
		{counting("False", 1, 2), counting("False", 0, 2), testkit.Gzip(counting("True", 9, 2)), market + "array real general\n3 2\n1\n2\n3\n4\n5\n6\n"},
		{market + "array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n"}, {market + "array real skew-symmetric\n4 4\n1\n2\n3\n4\n5\n6\n"},
		{symmetric}, {symmetric, testkit.Gzip(market + "coordinate pattern general\n3 4 2\n3 4\n1 2\n")},
	} {
		paths, want := save(t, files...), Matrix{}
		for _, path := range paths {
			want = want.above(testkit.Must(ReadFile(t.Context(), path)))
		}
		for ranks := 1; ranks <= 5; ranks++ {
			shares, errs := readShares(t, ranks, paths)
			var got Matrix
			for rank, m := range shares {
				if err := m.check(); err != nil || m.Cols != want.Cols || m.Rows != want.Rows*(rank+1)/ranks-want.Rows*rank/ranks {
					t.Errorf("%.60q: rank %d of %d has a %d×%d matrix: %v", files, rank, ranks, m.Rows, m.Cols, err)
				}
				got = got.above(m)
			}
			wantMatrix(t, fmt.Sprintf("%.60q on %d ranks", files, ranks), got, errors.Join(errs...), want)
		}
	}
}

func TestSharesFailTogether(t *testing.T) {
	long := counting("False", 5000, 3)
	for cause, paths := range map[string][]string{
		"the file ends after 14999":  save(t, long[:len(long)-4]),
		"more data follows the 5000": save(t, long+"x"),
		"more data follows the 0":    save(t, long, counting("False", 0, 3)+"x"),
		"at index [2, 0]":            save(t, npyFile(1, "'<u8'", "False", "(3,)", strings.Repeat("\x00", 16)+strings.Repeat("\xff", 8))),
		"part1 has a dense 2×2":      save(t, long, counting("False", 2, 2)),
		"part1 has a sparse 1×3":     save(t, long, "%%MatrixMarket matrix coordinate real general\n1 3 0\n"),
		"line 4: the value":          save(t, "%%MatrixMarket matrix array real general\n2 1\n1\nx\n"),
		"past the limit":             save(t, npyFile(1, "'<f8'", "False", "(1000000000, 30)", "")),
		"no file is named":           nil,
	} {
		_, errs := readShares(t, 3, paths)
		for _, err := range errs {
			if err == nil || !strings.Contains(err.Error(), cause) || err.Error() != errs[0].Error() {
				t.Errorf("got %v; want %s on all", errs, cause)
			}
		}
	}
	if _, errs := readShares(t, 2, append(save(t, long), "missing.npy")); !errors.Is(errs[0], fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", errs)
	}
}

func TestRanksMustNameTheSameFiles(t *testing.T) {
	paths := save(t, counting("False", 4, 2), counting("True", 4, 2))
	if err := kiln.Simulate(2, func(w *kiln.World) error {
		_, err := ReadShare(t.Context(), w, paths[w.Rank():][:1])
		return err
	}); !errors.Is(err, kiln.ErrOutOfStep) {
		t.Errorf("got %v", err)
	}
}
