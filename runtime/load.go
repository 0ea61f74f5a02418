package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/runtime/internal/cache"
	"github.com/kiln-dsl/kiln/runtime/internal/native"
	"github.com/kiln-dsl/kiln/runtime/internal/toolchain"
)

// ErrUnavailable is wrapped by the error of [Load] if no native code can be made or run here.
var ErrUnavailable = errors.New("the c target is unavailable")

func unavailable(cause error) error { return fmt.Errorf("%w: %w", ErrUnavailable, cause) }

// A loader turns C into a loaded library. It works without the cache if it must.
type loader struct {
	cc    *toolchain.Compiler
	cache *cache.Cache
	dirs  []string // where temporary files may go, in order of preference
	log   *zap.Logger
}

// Available returns an error if it is plain, without running anything, that [Load] would fail.
func Available(config Config) error {
	_, err := findCompiler(config)
	return err
}

func findCompiler(config Config) (*toolchain.Compiler, error) {
	if err := native.Unsupported(); err != nil {
		return nil, unavailable(err)
	}
	cc, err := toolchain.Find(config.Compiler)
	if err != nil {
		return nil, unavailable(err)
	}
	return cc, nil
}

func loadLibrary(ctx context.Context, source string, config Config) (native.Library, error) {
	cc, err := findCompiler(config)
	if err != nil {
		return 0, err
	}
	l := loader{cc: cc, dirs: []string{os.TempDir()}, log: config.Logger}
	key := cc.Key(source)
	if l.cache, err = cache.Open(config.CacheDir); err != nil {
		l.log.Warn("compiling without a cache", zap.Error(err))
	} else {
		l.dirs = append(l.dirs, l.cache.Dir)
		if image, ok := l.cache.Get(key); ok {
			if library, err := l.open(key, image); err == nil {
				l.log.Debug("cache hit", zap.String("key", key))
				return library, nil
			}
		}
	}

	start := time.Now()
	library, image, err := l.build(ctx, key, source)
	if err != nil {
		return 0, l.diagnose(ctx, err)
	}
	l.log.Debug("compiled", zap.String("key", key), zap.String("compiler", cc.Path), zap.Duration("took", time.Since(start)))
	if l.cache != nil {
		if err := l.cache.Put(key, image); err != nil {
			l.log.Warn("the cache cannot be written", zap.Error(err))
		}
	}
	return library, nil
}

// anywhere tries f in each directory, since one may be full, read-only or closed to executables.
func anywhere[T any](dirs []string, f func(dir string) (T, error)) (result T, err error) {
	for _, dir := range dirs {
		var failure error
		if result, failure = f(dir); failure == nil {
			return result, nil
		}
		err = errors.Join(err, failure)
	}
	return result, err
}

func (l *loader) build(ctx context.Context, key, source string) (native.Library, []byte, error) {
	dir, err := anywhere(l.dirs, func(dir string) (string, error) { return os.MkdirTemp(dir, "kiln-build-") })
	if err != nil {
		return 0, nil, unavailable(fmt.Errorf("there is no directory to build in (%w); set TMPDIR or KILN_CACHE to one that can be written", err))
	}
	defer l.remove(dir)
	image, err := l.cc.Build(ctx, dir, source)
	if err != nil {
		return 0, nil, err
	}
	library, err := l.open(key, image)
	return library, image, err
}

// open loads a private copy, so nothing that later happens to the cache can reach running code.
// The copy is named by its content, because the system takes a path that it knows for the same library.
func (l *loader) open(key string, image []byte) (native.Library, error) {
	return anywhere(l.dirs, func(dir string) (native.Library, error) {
		path, err := cache.WriteTemp(dir, "kiln-"+key[:32]+"-*.so", image)
		if err != nil {
			return 0, err
		}
		defer l.remove(path)
		return native.Open(path)
	})
}

func (l *loader) remove(path string) {
	if err := os.RemoveAll(path); err != nil {
		l.log.Warn("a temporary file is left behind", zap.Error(err))
	}
}

// diagnose tells a compiler that does not work from one that objects to this program.
func (l *loader) diagnose(ctx context.Context, failure error) error {
	const probe = "typedef int v __attribute__((vector_size(16)));\nv probe(v x) { return __builtin_convertvector(x, v); }\n"
	library, _, err := l.build(ctx, l.cc.Key(probe), probe)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrUnavailable):
		return err
	case err != nil:
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return unavailable(fmt.Errorf("%s cannot build a trivial library (%s); install a recent gcc or clang, or name one in CC", l.cc.Path, reason))
	}
	l.log.Error("the C compiler failed", zap.Error(failure))
	return errors.Join(fmt.Errorf("%s works, but failed on the generated code, which is either too large or shows a bug in Kiln; "+
		"KILN_LOG=debug shows what it said", l.cc.Path), library.Close())
}
