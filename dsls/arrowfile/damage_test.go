package arrowfile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/kiln-dsl/kiln/dsls/arrowfile"
	"github.com/kiln-dsl/kiln/internal/testenv"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

var corruptions = flag.Int("corruptions", testenv.ByDepth(50, 200), "how many times to damage each file")

func TestTruncation(t *testing.T) {
	for _, name := range []string{"parquet", "arrow file", "arrow stream"} {
		content := encoders[name](inThirds(everyType(10))...)
		path := save(t, content)
		for size := len(content) - 1; size >= 8; size -= 1 + size%8 + size/8%2*8 {
			check(os.Truncate(path, int64(size)))
			_, err := arrowfile.ReadFile(t.Context(), path, arrowfile.Options{})
			if wantError(t, err, path, "cut short"); errors.Is(err, arrowfile.ErrFormat) || t.Failed() {
				t.Fatalf("%s of %d bytes: %v", name, size, err)
			}
		}
	}
}

func TestCorruption(t *testing.T) {
	batches := inThirds(everyType(60))
	for name, encode := range encoders {
		t.Run(name, func(t *testing.T) { corrupt(t, encode(batches...), *corruptions) })
	}
	var arrays []arrow.Array
	for _, test := range typeCases {
		arrays = append(arrays, test.array)
	}
	t.Run("every type of Arrow", func(t *testing.T) { corrupt(t, asArrowStream()(batchOf(arrays...)), *corruptions) })
}

// corrupt damages a file in many ways. Without checksums the result may be other values, but it
// must then be a sound table.
func corrupt(t *testing.T, content []byte, times int) {
	random, path := rand.New(rand.NewPCG(2, uint64(len(content)))), save(t, nil)
	for i := range times {
		damaged := slices.Clone(content)
		for range 1 + random.IntN(3) {
			patches := []string{string([]byte{byte(random.Uint32())}), "\x00", "\xff\xff\xff\x7f", "\xfe\xff\xff\xff\x07", "\x80\x80\x80\x80\x01"}
			copy(damaged[random.IntN(len(damaged)):], patches[random.IntN(len(patches))])
		}
		check(os.WriteFile(path, damaged, 0o600))
		bytes := allocatedBy(func() {
			got, err := arrowfile.ReadFile(t.Context(), path, arrowfile.Options{})
			if err != nil {
				wantError(t, err, path)
				return
			}
			for _, c := range got.Columns() {
				cells(c) // which panics at a code or an offset out of range
			}
		})
		if bytes > 400<<20 {
			t.Errorf("corruption %d of a file of %d bytes allocated %d", i, len(content), bytes)
		}
	}
}

func TestLyingFooters(t *testing.T) {
	content := asParquet()(batchOf(arrayOf(primitive.Int64, `[1, 2, 3]`)))
	pages := content[:len(content)-8-int(binary.LittleEndian.Uint32(content[len(content)-8:]))]
	claim := func(rows int64) func(*metadata.FileMetaData) {
		return func(m *metadata.FileMetaData) {
			m.NumRows, m.RowGroups[0].NumRows, m.RowGroups[0].Columns[0].MetaData.NumValues = rows, rows, rows
		}
	}
	for want, lie := range map[string]func(*metadata.FileMetaData){
		"claims 4 rows":         func(m *metadata.FileMetaData) { m.NumRows++ },
		"has 4 values":          func(m *metadata.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.NumValues++ },
		"0 columns":             func(m *metadata.FileMetaData) { m.RowGroups[0].Columns = nil },
		"another file":          func(m *metadata.FileMetaData) { m.RowGroups[0].Columns[0].FilePath = new("other") },
		"LZO is not supported":  func(m *metadata.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.Codec = 3 },
		"lacks columns":         func(m *metadata.FileMetaData) { m.FileMetaData.Schema[0].NumChildren = new(int32(1<<31 - 1)) },
		"has -1 rows":           claim(-1),
		"where 2 are left":      claim(2),
		"header cannot be read": claim(1 << 60),
	} {
		meta := testkit.Must(file.NewParquetReader(bytes.NewReader(content))).MetaData()
		lie(meta)
		footer := testkit.Must(meta.Serialize(t.Context()))
		path := save(t, slices.Concat(pages, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1")))
		_, err := arrowfile.ReadFile(t.Context(), path, arrowfile.Options{})
		wantError(t, err, path, want)
	}
}
