package mpi

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// A Launcher is what has started this process as one of a job.
type Launcher struct {
	name   string
	family string // "mpich" or "openmpi", as Debian names their wrappers, if it belongs to one
	size   int    // or unknown
}

const unknown = -1

// launchers lists the variables by which each is known. One that runs within another inherits that one's
// variables, so it must come first: mpiexec starts its daemons through srun.
var launchers = []struct{ name, family, mark, size string }{
	{"Open MPI's mpiexec", "openmpi", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE"},
	{"Hydra (the mpiexec of MPICH and Intel MPI)", "mpich", "MPI_LOCALNRANKS", "PMI_SIZE"},
	{"MVAPICH's launcher", "mpich", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE"},
	{"a launcher that speaks PMI", "", "PMI_SIZE", "PMI_SIZE"},
	{"srun", "", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS"}, // a batch script has only SLURM_NTASKS
	{"a launcher that speaks PMIx", "", "PMIX_RANK", ""},
	{"a launcher that speaks PMI", "", "PMI_RANK", ""},
	{"PALS", "", "PALS_RANKID", ""},
	{"aprun", "", "ALPS_APP_PE", ""},
}

// rankVariables are how the launchers tell a process its rank, in a like order.
var rankVariables = []string{"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID", "PMIX_RANK", "PALS_RANKID", "ALPS_APP_PE", "SLURM_PROCID"}

// joinedVariable tells the children of a rank that the launcher's variables are not meant for them.
const joinedVariable = "KILN_JOINED"

// FindLauncher returns nil if this process is alone in its job.
func FindLauncher() (*Launcher, error) {
	switch setting := os.Getenv("KILN_MPI"); setting {
	case "":
	case "off":
		return nil, nil
	default:
		return nil, fmt.Errorf("KILN_MPI is %q, but must be off or empty", setting)
	}
	for _, known := range launchers {
		if os.Getenv(known.mark) == "" {
			continue
		}
		size, err := number(known.size)
		if err != nil || size == 1 {
			return nil, err
		}
		if parent := os.Getenv(joinedVariable); parent != "" {
			return nil, fmt.Errorf("process %s has already joined as this rank, and has passed its variables on; "+
				"set KILN_MPI=off to run alone, or unset %s if this is a new job", parent, joinedVariable)
		}
		return &Launcher{known.name, known.family, size}, nil
	}
	return nil, nil
}

func number(variable string) (int, error) {
	text := os.Getenv(variable)
	if text == "" {
		return unknown, nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("the launcher's variable %s is %q, which is not a count", variable, text)
	}
	return int(n), nil
}

// Wrappers returns the names that the launcher's compiler wrapper may have, the likeliest first. The launcher may be nil.
func (l *Launcher) Wrappers() []string {
	if l == nil || l.family == "" {
		return []string{"mpicc"}
	}
	return []string{"mpicc", "mpicc." + l.family}
}

// Suits reports whether a wrapper that runs this command may belong to the launcher, which may be nil.
func (l *Launcher) Suits(command string) bool {
	command = strings.ToLower(command)
	openMPI := strings.Contains(command, "openmpi") || strings.Contains(command, "open-mpi")
	mpich := strings.Contains(command, "mpich")
	return l == nil || openMPI == mpich || l.family != "mpich" && openMPI || l.family != "openmpi" && mpich
}

// Abandon makes the launcher end the job when this process exits without having started MPI. Hydra does that only
// for a process that has spoken to it, and would leave the other ranks waiting for ever.
func (l *Launcher) Abandon() {
	if l.family == "mpich" {
		sayHello()
	}
}

// admits returns an error if a library is sure not to work under the launcher.
func (l *Launcher) admits(version string) error {
	if l.family == "mpich" && strings.HasPrefix(version, "Open MPI") {
		return l.mismatch(version + " does not work under that")
	}
	return nil
}

// confirms returns an error unless MPI has found the launcher's job. If it has not, it makes each process a job of one.
func (l *Launcher) confirms(version string, size int) error {
	switch {
	case l.size != unknown && size != l.size:
		return l.mismatch(fmt.Sprintf("%s finds a job of %d rather than of %d ranks", version, size, l.size))
	case size == 1:
		return l.mismatch(version + " finds no other rank (set KILN_MPI=off if there is none)")
	}
	return nil
}

func (l *Launcher) mismatch(problem string) error {
	advice := "set MPICC to the compiler wrapper of the MPI that the launcher belongs to"
	if l.family != "" {
		advice += ", such as mpicc." + l.family
	} else {
		advice += ", or tell srun how to reach this one, with --mpi=pmix or --mpi=pmi2"
	}
	return fmt.Errorf("this process was started by %s, but %s; %s", l.name, problem, advice)
}

// LaunchedRank returns the rank of this process without starting MPI, or 0.
func LaunchedRank() int {
	for _, name := range rankVariables {
		if rank, err := strconv.ParseUint(os.Getenv(name), 10, 31); err == nil {
			return int(rank)
		}
	}
	return 0
}
