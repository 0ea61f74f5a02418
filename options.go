package kiln

import (
	"io"
	"slices"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/lms"
)

// An Option changes how a function is compiled or run. It overrides its environment variable.
type Option func(*config)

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
// [GenerateGo] and [GenerateC] ignore it.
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
