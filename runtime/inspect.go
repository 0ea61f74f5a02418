package runtime

import (
	"context"

	"github.com/kiln-dsl/kiln/codegen"
	"github.com/kiln-dsl/kiln/internal/service"
	"github.com/kiln-dsl/kiln/runtime/internal/cache"
)

func (s services) Compiler(ctx context.Context, target codegen.Target) (path, version string, err error) {
	if target == codegen.Go {
		return goCommand(ctx)
	}
	cc, err := compilerFor(target, s.Config)
	if err != nil {
		return "", "", err
	}
	version, err = cc.Version(ctx)
	return cc.Path, version, err
}

func goCommand(ctx context.Context) (path, version string, err error) {
	g, err := findGo()
	if err != nil {
		return "", "", err
	}
	if version, err = g.Version(ctx); g.Level != "" {
		version += ", GOAMD64=" + g.Level
	}
	return g.Path, version, err
}

func (s services) InspectCache() (service.CacheUsage, error) {
	c, err := cache.Open(s.CacheDir)
	if err != nil {
		return service.CacheUsage{}, err
	}
	entries, err := c.Entries()
	usage := service.CacheUsage{Dir: c.Dir, Entries: len(entries), MaxBytes: cache.MaxBytes}
	for _, e := range entries {
		usage.Bytes += e.Bytes
	}
	if err == nil {
		err = c.Writable()
	}
	return usage, err
}

func (s services) ClearCache() error {
	c, err := cache.Open(s.CacheDir)
	if err != nil {
		return err
	}
	return c.Clear()
}
