package runtime

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/runtime/internal/cache"
)

// ErrUnavailable is wrapped by the error of [Load] if the target's code cannot be made or run here.
var ErrUnavailable = errors.New("target is unavailable")

func unavailable(target codegen.Target, cause error) error {
	return fmt.Errorf("the %s %w: %w", target, ErrUnavailable, cause)
}

// A builder is a toolchain that makes a file of some source.
type builder[Source any] interface {
	Key(Source) string
	Build(ctx context.Context, dir string, source Source) ([]byte, error)
}

// A loader turns source into code that is ready to run. It works without the cache if it must.
type loader[Source any, Loaded io.Closer] struct {
	target  codegen.Target
	builder builder[Source]
	open    func(path string) (Loaded, error)
	suffix  string // of the file that is opened
	trivial Source // which any toolchain that works can build

	tool, product, advice string // for messages

	dirs []string // where temporary files may go, in order of preference
	log  *zap.Logger
}

// load also returns a function that opens the same code again.
func (l *loader[Source, Loaded]) load(ctx context.Context, source Source, config Config) (loaded Loaded, again func() (Loaded, error), err error) {
	temp, _ := filepath.Abs(os.TempDir()) // tools run in other directories; after an error, "" means the same
	l.dirs, l.log = []string{temp}, config.Logger
	key, built := l.builder.Key(source), config.building()
	var image []byte
	again = func() (Loaded, error) { return l.openCopy(key, image) }

	store, err := cache.Open(config.CacheDir)
	if err != nil {
		l.log.Warn("compiling without a cache; set KILN_CACHE to a directory of your own", zap.Error(err))
	} else {
		l.dirs = append(l.dirs, store.Dir)
		release, err := store.Claim(ctx, key)
		if err != nil {
			return loaded, nil, err
		}
		defer release()
		var found bool
		if image, found = store.Get(key); found {
			if loaded, err = again(); err == nil {
				l.log.Debug("cache hit", zap.String("key", key))
				built(true)
				return loaded, again, nil
			}
		}
	}

	start := time.Now()
	if loaded, image, err = l.build(ctx, key, source); err != nil {
		return loaded, nil, l.diagnose(ctx, err)
	}
	built(false)
	l.log.Debug("compiled", zap.String("key", key), zap.String("compiler", l.tool), zap.Duration("took", time.Since(start)))
	if store != nil {
		if err := store.Put(key, image); err != nil {
			l.log.Warn("the cache cannot be written", zap.Error(err))
		}
	}
	return loaded, again, nil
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

func (l *loader[Source, Loaded]) build(ctx context.Context, key string, source Source) (loaded Loaded, image []byte, err error) {
	dir, err := anywhere(l.dirs, cache.TempDir)
	if err != nil {
		return loaded, nil, unavailable(l.target, fmt.Errorf("there is no directory to build in (%w); set TMPDIR or KILN_CACHE to one that can be written", err))
	}
	defer l.remove(dir)
	if image, err = l.builder.Build(ctx, dir, source); err == nil {
		loaded, err = l.openCopy(key, image)
	}
	return loaded, image, err
}

// openCopy opens a private copy, so nothing that later happens to the cache can reach running code.
// The copy is named by its content, because the system takes a path that it knows for the same library.
func (l *loader[Source, Loaded]) openCopy(key string, image []byte) (Loaded, error) {
	return anywhere(l.dirs, func(dir string) (loaded Loaded, err error) {
		syscall.ForkLock.RLock() // a child forked now would hold the file open for writing, so that it could not run
		path, err := cache.WriteTemp(dir, "-"+key[:32]+l.suffix, image)
		syscall.ForkLock.RUnlock()
		if err != nil {
			return loaded, err
		}
		defer l.remove(path)
		if err := os.Chmod(path, 0o700); err != nil {
			return loaded, err
		}
		return l.open(path)
	})
}

func (l *loader[Source, Loaded]) remove(path string) {
	if err := os.RemoveAll(path); err != nil {
		l.log.Warn("a temporary file is left behind", zap.Error(err))
	}
}

// diagnose tells a toolchain that does not work from one that objects to this program.
func (l *loader[Source, Loaded]) diagnose(ctx context.Context, failure error) error {
	loaded, _, err := l.build(ctx, l.builder.Key(l.trivial), l.trivial)
	if err == nil {
		defer func() { _ = loaded.Close() }() // there is a better error to return
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrUnavailable):
		return err
	case err != nil:
		return unavailable(l.target, fmt.Errorf("%s cannot build a trivial %s (%s); %s", l.tool, l.product, firstLine(err), l.advice))
	}
	l.log.Error("the compiler failed", zap.Error(failure))
	return fmt.Errorf("%s works, but failed on the generated code, which is either too large or shows a bug in Kiln; "+
		"KILN_LOG=debug shows what it said", l.tool)
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
