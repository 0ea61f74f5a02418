package benchmarks

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

// once calls an app and checks it. It returns the checksum, and the bytes that the call sends.
func once(t *testing.T, name string, data Data) (checksum json.Number, sent int64, err error) {
	var opts []kiln.Option
	if data.World != nil {
		if opts, err = spread(name, data.World, nil); err != nil {
			return "", 0, err
		}
	}
	a, err := find(t.Context(), name, data)
	if err != nil {
		return "", 0, err
	}
	_, bind, err := a.compile(t.Context(), opts)
	if err != nil {
		return "", 0, err
	}
	in := newInputs(name, data)
	trial, traffic := bind(in), in.trafficSince()
	if in.err != nil {
		return "", 0, in.err
	}
	got, err := trial.kiln()
	if err != nil {
		return "", 0, err
	}
	_, sent = traffic()
	checksum, err = in.holding(name).check(got, trial.plain(), a.tolerance)
	return checksum, sent, err
}

// shareBy deals rows in proportion to the weights of the ranks.
func shareBy(weights []int, rank int) func(n int) (lo, hi int) {
	sums := []int{0}
	for i, weight := range weights {
		sums = append(sums, sums[i]+weight)
	}
	return func(n int) (lo, hi int) {
		return n * sums[rank] / sums[len(weights)], n * sums[rank+1] / sums[len(weights)]
	}
}

func TestAppsAcrossRanks(t *testing.T) {
	const shrink = 199
	all, some := [][]int{{1}, {1, 1}, {0, 2, 1}}, [][]int{{1, 0, 2}}
	for name, splits := range map[string][][]int{
		"kmeans": all, "logreg": all, "jacobi": all, "pagerank": all, "tpch_q1": all, "tpch_q3": all, "tpch_q6": all,
		"pipeline": some, "blackscholes": some, "softmax": some, "gda": some, "groupby_100": some, "groupby_1m_sparse": some, "sort": some,
	} {
		if testenv.Sampled() && len(splits) == 1 && name != "gda" && name != "groupby_100" {
			continue // the root package tests their patterns across ranks
		}
		t.Run(name, func(t *testing.T) {
			testenv.QuickCases(t, "jacobi", "tpch_q6")
			t.Parallel()
			data := Data{Scale: 1.0 / shrink}
			if strings.HasPrefix(name, "tpch") {
				data.Scale = 0.1
			}
			want, _, err := once(t, name, data)
			for i := 0; i < len(splits) && err == nil; i++ {
				err = kiln.Simulate(len(splits[i]), func(w *kiln.World) error {
					got, _, err := once(t, name, Data{Scale: data.Scale, World: w, share: shareBy(splits[i], w.Rank())})
					x, _ := got.Float64()
					if y, _ := want.Float64(); err == nil && got != want && (name == "sort" || !(math.Abs(x-y) <= 1e-9*math.Abs(y))) {
						err = fmt.Errorf("the checksum is %v, but that of one process is %v", got, want)
					}
					if err != nil {
						return fmt.Errorf("with the shares %v: %w", splits[i], err)
					}
					return nil
				})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestKmeansSendsTheSameForAnyRows(t *testing.T) {
	testenv.SkipIfQuick(t, "it compiles k-means for several ranks")
	err := kiln.Simulate(3, func(w *kiln.World) error {
		_, few, err := once(t, "kmeans", Data{Scale: 1.0 / 1000, World: w})
		if err != nil {
			return err
		}
		_, many, err := once(t, "kmeans", Data{Scale: 1.0 / 50, World: w})
		if err == nil && (few != many || few == 0) {
			err = fmt.Errorf("500 rows send %d bytes, and 10,000 send %d", few, many)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestEveryAppSpreadsOrSaysWhyNot(t *testing.T) {
	for _, name := range Names() {
		if Spreads(name) == (unshared[name] != "") {
			t.Errorf("%s needs either a layout or a reason", name)
		}
	}
}
