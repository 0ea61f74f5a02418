package mpi

import (
	"fmt"
	"strings"
	"testing"
)

func TestFindLauncher(t *testing.T) {
	const daemons = "SLURM_STEP_NUM_TASKS=1 "
	for variables, want := range map[string]string{
		"":                                   "<nil> <nil>",
		"SLURM_NTASKS=8 SLURM_PROCID=0":      "<nil> <nil>", // a batch script
		"SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0": "<nil> <nil>",
		"SLURM_STEP_NUM_TASKS=8 PMIX_RANK=0": "srun  8}",
		"SLURM_STEP_NUM_TASKS=8 PMI_SIZE=8 PMI_RANK=2":      "PMI  8}",
		daemons + "OMPI_COMM_WORLD_SIZE=4 PMIX_RANK=0":      "openmpi 4}",
		daemons + "MPI_LOCALNRANKS=1 PMI_SIZE=4 PMI_RANK=0": "mpich 4}",
		daemons + "MPI_LOCALNRANKS=2 PMI_ID=0":              "mpich -1}",
		"PMIX_RANK=0":                                       "PMIx  -1}",
		"PMI_SIZE=2 KILN_MPI=off":                           "<nil> <nil>",
		"PMI_SIZE=2 KILN_MPI=no":                            `KILN_MPI is "no"`,
		"PMI_SIZE=-2":                                       `PMI_SIZE is "-2"`,
		"PMI_SIZE=2 KILN_JOINED=17":                         "process 17 has already joined",
	} {
		t.Run(variables, func(t *testing.T) {
			for _, known := range launchers {
				t.Setenv(known.mark, "")
			}
			for variable := range strings.FieldsSeq("KILN_MPI= KILN_JOINED= " + variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			if got := fmt.Sprintln(FindLauncher()); !strings.Contains(got, want) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestNoRankBelievesThatItIsAlone(t *testing.T) {
	for _, test := range []struct {
		said, found int
		agreed      bool
	}{{4, 4, true}, {4, 1, false}, {4, 2, false}, {unknown, 4, true}, {unknown, 1, false}} {
		if err := (&Launcher{size: test.said}).confirms("MPI", test.found); (err == nil) != test.agreed {
			t.Errorf("%+v: %v", test, err)
		}
	}
}
