package kiln

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/sealed"
	"github.com/kiln-dsl/kiln/internal/service"
	"github.com/kiln-dsl/kiln/lms"
	"github.com/kiln-dsl/kiln/runtime"
)

// An Option changes how a function is compiled or run. It overrides its environment variable.
type Option func(*config)

type config struct {
	runtime.Config
	target        string
	vectorBytes   int
	registerBytes int // as staging functions are told, even without vectors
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

// Target names what runs the program, as KILN_TARGET does: "cuda" or "opencl" for a GPU, "c" for
// native code, "go" for scalar Go in a worker process, which needs only the go command, or "interp"
// for the reference interpreter, which is slow and needs nothing. "llvm" is like "c", but prints
// LLVM IR, and needs clang 15 or later.
//
// By default Kiln takes the first of these that works, other than "opencl" and "llvm", and then gives a GPU
// only the loops that repay the transfers. A GPU that is named gets every loop that it can run.
func Target(name string) Option { return func(c *config) { c.target = name } }

// Devices sets which GPUs may be used, by their numbers in kiln doctor, as KILN_DEVICES does. The
// default is the first, and all that are of the same model.
func Devices(numbers ...int) Option { return func(c *config) { c.Devices = slices.Clone(numbers) } }

// FloatAtomics lets a CUDA device add floats to groups in whatever order its threads arrive. That can
// save sorting the rows, but the sums may then round differently in each run.
func FloatAtomics() Option { return func(c *config) { c.floatAtomics = true } }

// Threads sets how many threads a call may use, as KILN_THREADS does. The default, also given by
// zero, is GOMAXPROCS, or after [Join] this rank's share of that. The results are the same for any number.
func Threads(n int) Option { return func(c *config) { c.Threads = n } }

// CacheDir sets where compiled code is kept, as KILN_CACHE does. The default is the folder kiln in
// [os.UserCacheDir].
func CacheDir(dir string) Option { return func(c *config) { c.CacheDir = dir } }

// CC names the C compiler, as the variable CC does. The default is the first of cc, gcc and clang
// on the PATH. The target "llvm" uses it only if it has clang in its name.
func CC(command string) Option { return func(c *config) { c.Compiler = command } }

// MemoryLimit bounds the bytes that one call may hold in arrays, as KILN_MEMORY_LIMIT does. In any
// case, all calls together may hold three quarters of the memory of the machine or its cgroup.
func MemoryLimit(bytes int64) Option { return func(c *config) { c.MemoryLimit = bytes } }

// Output sets where ops.Print writes. The default is standard output.
func Output(w io.Writer) Option { return func(c *config) { c.Output = w } }

// Logger sets where Kiln logs. By default it writes each warning once to standard error, or all
// messages from the level that KILN_LOG names, such as "debug".
func Logger(log *zap.Logger) Option { return func(c *config) { c.Logger = log } }

// NoFusion compiles each pattern as a loop of its own, to show what fusion is worth.
func NoFusion() Option { return func(c *config) { c.fuse = false } }

// NoVectors generates scalar loops only, to show what vectors are worth.
func NoVectors() Option { return func(c *config) { c.vectorBytes = 0 } }

// MaxVectorBytes narrows the vectors to 32 or 16 bytes, if this machine's are wider than n. Their width
// decides how a float reduction rounds, so this gives the bits of another machine or of an exported function.
func MaxVectorBytes(n int) Option {
	return func(c *config) {
		for c.registerBytes > max(n, 16) {
			c.registerBytes /= 2
		}
		c.vectorBytes = min(c.vectorBytes, c.registerBytes)
	}
}

// Verify checks the graph after every pass, and fails with the name of a pass that broke it.
func Verify() Option { return func(c *config) { c.verify = true } }

// Rules adds rewrites, which are applied once the function has been staged. The interpreter ignores them.
func Rules(rules ...lms.Rule) Option { return func(c *config) { c.rules = append(c.rules, rules...) } }

// Passes adds analyses and transformers, which run in order after the rules.
func Passes(passes ...lms.Pass) Option { return func(c *config) { c.own = append(c.own, passes...) } }

// Handle stores the compiled [Program] in *p, through which the plain function that [Compile]
// returns can be explained and closed.
func Handle(p **Program) Option { return func(c *config) { c.handle = p } }

func optioned(c *config, opts []Option) *config {
	for _, opt := range opts {
		if opt != nil {
			opt(c)
		}
	}
	return c
}

func newConfig(opts []Option) (*config, error) {
	machine := runtime.ThisMachine()
	c := &config{vectorBytes: machine.VectorBytes, registerBytes: machine.VectorBytes, stackBytes: machine.StackBytes, fuse: true}
	optioned(c, opts)
	c.target = cmp.Or(c.target, os.Getenv("KILN_TARGET"))
	c.Compiler = cmp.Or(c.Compiler, os.Getenv("CC"))
	c.CacheDir = cmp.Or(c.CacheDir, os.Getenv("KILN_CACHE"))
	if c.target != "" && !slices.Contains(targets, c.target) {
		return nil, fmt.Errorf("kiln: unknown target %q; the targets are %s", c.target, strings.Join(targets, ", "))
	}

	c.ForceDevice = codegen.Target(c.target).HasDevices()
	if text := os.Getenv("KILN_DEVICES"); len(c.Devices) == 0 && text != "" {
		for field := range strings.SplitSeq(text, ",") {
			n, err := strconv.Atoi(strings.TrimSpace(field))
			if err != nil {
				return nil, fmt.Errorf("kiln: KILN_DEVICES is %q, but must be numbers with commas between them", text)
			}
			c.Devices = append(c.Devices, n)
		}
	}

	threads, err := setting("the number of threads", "KILN_THREADS", int64(c.Threads), maxThreads)
	if err != nil {
		return nil, err
	}
	threadShare, memoryShare := c.services().Share()
	c.Threads = cmp.Or(int(threads), threadShare)
	limit, err := setting("the memory limit", "KILN_MEMORY_LIMIT", c.MemoryLimit, 1<<63-1)
	if err != nil {
		return nil, err
	}
	c.MemoryLimit = min(cmp.Or(limit, memoryShare), machine.MemoryLimit)

	if c.recorder == nil {
		if c.recorder, err = environmentRecorder(); err != nil {
			return nil, err
		}
	} else if c.recorder.w == nil {
		return nil, errors.New("kiln: the Recorder is a zero one; make one with NewRecorder")
	}

	if c.Output == nil {
		c.Output = os.Stdout
	}
	c.Output = &lineWriter{w: c.Output}
	if c.Logger == nil {
		c.Logger, err = loggerFromEnvironment()
	}
	return c, err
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

func loggerFromEnvironment() (*zap.Logger, error) {
	text := os.Getenv("KILN_LOG")
	if text == "" {
		return defaultLogger(), nil
	}
	level, err := zapcore.ParseLevel(text)
	if err != nil {
		return nil, fmt.Errorf("kiln: KILN_LOG: %w; use debug, info, warn or error", err)
	}
	return stderrLogger(level), nil
}

// defaultLogger gives each warning once in a process, and nothing else.
var defaultLogger = sync.OnceValue(func() *zap.Logger {
	const century = 100 * 365 * 24 * time.Hour
	return stderrLogger(zap.WarnLevel).WithOptions(zap.WrapCore(func(c zapcore.Core) zapcore.Core {
		return zapcore.NewSamplerWithOptions(c, century, 1, 0)
	}))
})

func stderrLogger(level zapcore.Level) *zap.Logger {
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), level)).Named("kiln")
}
