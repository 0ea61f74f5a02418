package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestBenchUnderMPI(t *testing.T) {
	t.Parallel()
	self, err := exec.LookPath("kiln") // this binary, as testscript has installed it
	if err != nil {
		t.Fatal(err)
	}
	cmd := testenv.MPICH.Command(t.Context(), t, 2, self, "bench", "kmeans", "mandelbrot", "--mpi", "--json", "--threads", "1")
	var complaints bytes.Buffer
	cmd.Env, cmd.Stderr = append(cmd.Env, "KILN_CACHE="+filepath.Join(t.TempDir(), "cache")), &complaints
	out, err := cmd.Output()
	if err == nil || strings.Count(complaints.String(), "mandelbrot: ") != 1 || !strings.Contains(complaints.String(), "no input to partition") {
		t.Errorf("the job ended with %v, and said\n%s", err, &complaints)
	}
	var r record
	if err := json.Unmarshal(out, &r); err != nil || r.Workload != "kmeans" || r.Ranks != 2 || len(r.PeakBytes) != 2 || r.BytesSent == 0 || r.Steps == 0 {
		t.Errorf("the output is %s: %v", out, err)
	}
}
