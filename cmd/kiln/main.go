// Kiln learns from data files, runs, explains and profiles the benchmark apps, and looks after this machine's setup.
//
// Usage:
//
//	kiln run APP FILE... [--json]
//	kiln bench [NAME...] [--data DIR] [--target T] [--threads N] [--scale X] [--peers FILE] [--json] [--mpi]
//	kiln explain NAME [--target T] [--summary] [--ir] [--code] [--device-code] [--json] [--dot] [--html] [-o FILE]
//	kiln profile NAME [--data DIR] [--target T] [--threads N] [--scale X] [-o FILE]
//	kiln report FILE [--html | --pprof | --trace] [--base FILE] [--source DIR] [-o FILE]
//	kiln gen [PACKAGE...] [--check]
//	kiln tune
//	kiln doctor
//	kiln cache [clear]
//	kiln --version
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "kiln",
		Short:             "Kiln compiles staged Go programs to fused, vectorised, parallel code",
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(runCommand(), benchCommand(), explainCommand(), profileCommand(), reportCommand(), genCommand(), doctorCommand(), cacheCommand(), tuneCommand())
	return root
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		complain(err)
		os.Exit(1)
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// reason is the text of an error, without the prefix that some have.
func reason(err error) string { return strings.TrimPrefix(err.Error(), "kiln: ") }

// errReported stands for an error that the user has been told of.
var errReported = errors.New("reported")

func complain(err error) {
	if !errors.Is(err, errReported) {
		fmt.Fprintln(os.Stderr, "kiln:", reason(err))
	}
}
