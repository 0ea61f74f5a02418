package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/testkit"
)

// FuzzLoad wants an error that names the directory, or the value that the part encodes. It fills in
// the checksums, behind which a fuzzer would never get, unless the manifest is to stay unsealed.
func FuzzLoad(f *testing.F) {
	const generation = "0123456789abcdef"
	var seed bytes.Buffer
	must(must(valueAt(&states(1, 1)[0])).encode(f.Context(), &seed))
	lines := fmt.Sprintf(`%s1`+"\n"+`{"generation":%q,"type":%q,"whole":true,"parts":[{"bytes":SIZE,"sha256":"SUM"}]}`+"\n", magic, generation, shapeOf(reflect.TypeFor[state]()))
	f.Add(lines, seed.Bytes(), true)
	f.Add(lines, seed.Bytes(), false)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, lines string, part []byte, sealed bool) {
		text := []byte(strings.NewReplacer("SIZE", strconv.Itoa(len(part)), "SUM", fmt.Sprintf("%x", sha256.Sum256(part))).Replace(lines))
		if sealed {
			text = seal(text)
		}
		check(t, os.WriteFile(filepath.Join(dir, manifestName), text, 0o600))
		check(t, os.WriteFile(filepath.Join(dir, partName(generation, 0)), part, 0o600))
		var values []state
		var err error
		testkit.InProportion(t, len(text)+len(part), func() { values, err = load[state](t, dir, 1) })
		if err != nil {
			wantError(t, err, dir)
			return
		}
		var again bytes.Buffer
		if must(must(valueAt(&values[0])).encode(t.Context(), &again)); !bytes.Equal(again.Bytes(), part) {
			t.Fatalf("got %v, which is saved as %q", values[0], again.Bytes())
		}
	})
}
