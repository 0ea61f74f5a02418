package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/recording"
)

func TestTable(t *testing.T) {
	round := func(seconds, peer, compile float64, name string) timing {
		return timing{Seconds: seconds, PeerSeconds: peer, Compile: compile, FastestPeer: name, PeakBytes: []int64{5e6}}
	}
	got := table([]row{
		{"won", []timing{round(0.01, 0.09, 0.5, "jax"), round(0.02, 0.16, 0, "numba"), round(0.04, 0.04, 0, "jax")}, 1e8, 1e9, recording.Limits{Bytes: 2e10, Flops: 5e10}},
		{"lost", []timing{round(0.2, 0.1, 1, "duckdb")}, 1e9, 0, recording.Limits{Bytes: 1e10, Flops: 1e11}},
	})
	for _, want := range []string{
		"| `won` | 20.0 ms | - | JAX or Numba, 90.0 ms | **8.00x** | 1.00 to 9.00 | 50% of arithmetic | 0.50 s | 5 MB |\n",
		"| `lost` | 200 ms | - | DuckDB, 100 ms | **0.50x**, a loss | 0.50 to 0.50 | 25% of memory | 1.00 s | 5 MB |\n",
		"mean is **2.00x**, and Kiln loses 1 of 2",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}

func TestContenders(t *testing.T) {
	peers := []byte(`{"workload": "a", "peer": "slow", "seconds": 2} {"workload": "a", "peer": "near", "seconds": 1.2}
		{"workload": "a", "peer": "best", "seconds": 1} {"workload": "a", "peer": "kiln", "seconds": 0.1} {"workload": "b", "peer": "other", "seconds": 0.1}`)
	if got, err := contenders(peers, "a"); !slices.Equal(got, []string{"near", "best"}) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := contenders(peers, "c"); err == nil {
		t.Error("an app without a peer is accepted")
	}
}

func TestThePageHasItsPlace(t *testing.T) {
	if _, _, err := around("../../docs/performance.md"); err != nil {
		t.Error(err)
	}
}
