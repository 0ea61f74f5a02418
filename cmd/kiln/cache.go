package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln/internal/service"
)

func cacheCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "cache [clear]",
		Short:     "Show the size of the cache of compiled code, or clear it",
		ValidArgs: []string{"clear"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				if err := services().ClearCache(); err != nil {
					return noCache(err)
				}
			}
			usage, err := services().InspectCache()
			if err == nil {
				fmt.Println(describe(usage))
			}
			return noCache(err)
		},
	}
}

// noCache adds what to do to an error of the cache, if there is one.
func noCache(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; every compile will run a compiler; set KILN_CACHE to a directory of your own", err)
}

func describe(u service.CacheUsage) string {
	return fmt.Sprintf("%s: %d entries, %s of at most %s", u.Dir, u.Entries, size(u.Bytes), size(u.MaxBytes))
}

func size(bytes int64) string {
	if bytes >= 1<<30 {
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
