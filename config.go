package kiln

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/internal/service"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/runtime"
)

// A config is the settings of one compile.
type config struct {
	runtime.Config
	target        string
	vectorBytes   int
	registerBytes int // as staging functions are told, even without vectors
	exported      bool
	stackBytes    int
	preemptible   bool
	overlapping   bool // the slices that lifted code takes may share memory
	fuse          bool
	verify        bool
	floatAtomics  bool
	rules         []lms.Rule
	own           []lms.Pass
	handle        **Program
	recorder      *Recorder
	across        across
}

func (c *config) services() service.Runtime { return sealed.Open(c.Services()) }

const targetInterp = "interp"

var (
	preferred = []string{string(codegen.CUDA), string(codegen.C), string(codegen.Go), targetInterp} // if none is named
	targets   = append(slices.Clone(preferred), string(codegen.OpenCL), string(codegen.LLVM))
)

// maxThreads bounds the workers that a typing mistake can start.
const maxThreads = 1024

// optioned returns what the options say, which is yet to be completed.
func optioned(opts []Option) *config {
	machine := runtime.ThisMachine()
	c := &config{vectorBytes: machine.VectorBytes, registerBytes: machine.VectorBytes, stackBytes: machine.StackBytes, fuse: true}
	for _, opt := range opts {
		if opt != nil {
			opt(c)
		}
	}
	return c
}

// complete checks the options, and fills in the rest from the environment and the machine.
func (c *config) complete() error {
	c.target = cmp.Or(c.target, os.Getenv("KILN_TARGET"))
	c.Compiler = cmp.Or(c.Compiler, os.Getenv("CC"))
	c.CacheDir = cmp.Or(c.CacheDir, os.Getenv("KILN_CACHE"))
	if c.target != "" && !slices.Contains(targets, c.target) {
		return fmt.Errorf("kiln: unknown target %q; the targets are %s", c.target, strings.Join(targets, ", "))
	}

	c.ForceDevice = codegen.Target(c.target).HasDevices()
	if text := os.Getenv("KILN_DEVICES"); len(c.Devices) == 0 && text != "" {
		for field := range strings.SplitSeq(text, ",") {
			n, err := strconv.Atoi(strings.TrimSpace(field))
			if err != nil {
				return fmt.Errorf("kiln: KILN_DEVICES is %q, but must be numbers with commas between them", text)
			}
			c.Devices = append(c.Devices, n)
		}
	}

	threads, err := setting("the number of threads", "KILN_THREADS", int64(c.Threads), maxThreads)
	if err != nil {
		return err
	}
	threadShare, memoryShare := c.services().Share()
	c.Threads = cmp.Or(int(threads), threadShare)
	limit, err := setting("the memory limit", "KILN_MEMORY_LIMIT", c.MemoryLimit, 1<<63-1)
	if err != nil {
		return err
	}
	c.MemoryLimit = min(cmp.Or(limit, memoryShare), runtime.ThisMachine().MemoryLimit)

	if c.recorder == nil {
		if c.recorder, err = environmentRecorder(); err != nil {
			return err
		}
	} else if c.recorder.w == nil {
		return errors.New("kiln: the Recorder is a zero one; make one with NewRecorder")
	}

	if c.Output == nil {
		c.Output = os.Stdout
	}
	c.Output = &lineWriter{w: c.Output}
	if c.Logger == nil {
		c.Logger, err = loggerFromEnvironment()
	}
	return err
}

// setting returns the value of an option, or else of its variable, or else zero.
func setting(what, variable string, option, most int64) (int64, error) {
	if text := os.Getenv(variable); option == 0 && text != "" {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return 0, fmt.Errorf("kiln: %s is %q, which is not a whole number", variable, text)
		}
		what, option = variable, n
	}
	if option < 0 || option > most {
		return 0, fmt.Errorf("kiln: %s is %d, but must be between 1 and %d", what, option, most)
	}
	return option, nil
}

// newConfigAlone is for code that no World will run, such as that which is exported.
func newConfigAlone(opts []Option) (*config, error) {
	c := optioned(opts)
	if c.across.asked {
		return nil, errors.New("kiln: a function cannot be both exported and compiled across ranks")
	}
	return c, c.complete()
}

// callsC reports whether the target's kernels can call C functions. There is no target in [Lower].
func (c *config) callsC() bool {
	return c.target != "" && c.target != targetInterp && codegen.Target(c.target) != codegen.Go
}
