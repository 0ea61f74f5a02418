package learn_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/dsls/optiml/learn"
	"github.com/kiln-dsl/kiln/internal/testkit"
)

// FuzzLoad wants an error about the model, or one that survives being saved and loaded again.
func FuzzLoad(f *testing.F) {
	for _, path := range testkit.Must(filepath.Glob("testdata/v1/*.json")) {
		f.Add(testkit.Must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var file learn.File
		var err error
		testkit.InProportion(t, len(text), func() { file, err = learn.Load(bytes.NewReader(text)) })
		if err != nil {
			if message := err.Error(); !strings.Contains(message, "model") && !strings.Contains(message, "class") {
				t.Fatalf("the error names no cause: %v", err)
			}
			return
		}
		var saved bytes.Buffer
		testkit.Must(0, learn.Save(&saved, file))
		if again, err := learn.Load(&saved); err != nil || !reflect.DeepEqual(again.Model, file.Model) {
			t.Fatalf("%+v came back as %+v, %v", file.Model, again.Model, err)
		}
		if n := file.Model.Features(); n < 1 || n > len(text) {
			t.Fatalf("the model takes %d features", n)
		}
	})
}
