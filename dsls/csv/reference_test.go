package csv_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kiln-dsl/kiln/dsls/csv"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readJSON(t *testing.T, path string, into any) {
	data, err := os.ReadFile(path)
	check(t, err)
	check(t, json.Unmarshal(data, into))
}

func TestSpectrum(t *testing.T) {
	paths, err := filepath.Glob(testenv.Data(t, "csv-spectrum/*.csv"))
	if len(paths) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, path := range paths {
		var want []map[string]string
		readJSON(t, strings.TrimSuffix(path, ".csv")+".json", &want)
		table, err := csv.ReadFile(t.Context(), path, csv.Options{})
		check(t, err)
		got := make([]map[string]string, table.Len())
		for row := range got {
			got[row] = map[string]string{}
			for col, name := range table.Names() {
				got[row][name] = table.Strings(col)[row]
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", path, diff)
		}
	}
}

func TestScikitLearn(t *testing.T) {
	var expected map[string]struct {
		Rows, Features int
		Sum            float64 `json:"feature_sum"`
	}
	readJSON(t, testenv.Data(t, "sklearn/expected.json"), &expected)
	for name, titles := range map[string]int{"iris.csv": 0, "wine_data.csv": 1, "breast_cancer.csv": 1, "digits.csv": 0} {
		want := expected[name]
		table, err := csv.ReadFile(t.Context(), testenv.Data(t, "sklearn/"+name), csv.Options{})
		check(t, err)
		if table.Len() != want.Rows || len(table.Names()) != want.Features+1 || len(table.Skipped()) != titles {
			t.Fatalf("%s has %d rows of %q, and skips %v", name, table.Len(), table.Names(), table.Skipped())
		}
		sum := 0.0
		for col := range want.Features {
			values, err := table.Floats(col)
			check(t, err)
			for _, x := range values {
				sum += x
			}
		}
		if !(math.Abs(sum-want.Sum) <= 1e-9*want.Sum) {
			t.Errorf("%s sums to %v, want %v", name, sum, want.Sum)
		}
	}
}
