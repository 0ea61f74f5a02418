package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/benchmarks"
)

func explainCommand() *cobra.Command {
	var parts explained
	var html bool
	var target, path string
	cmd := &cobra.Command{
		Use:   "explain NAME",
		Short: "Show what the compiler makes of a benchmark app",
		Long: "Show an app's IR after each pass, its generated code, its execution graph, and what was\n" +
			"fused and vectorised or why not. The apps are " + strings.Join(benchmarks.Names(), ", ") + ".",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := benchmarks.Compile(cmd.Context(), args[0], kiln.Target(target))
			if err != nil {
				return err
			}
			write := parts.text(p.Explain)
			if html {
				write = p.ExplainHTML
			}
			return errors.Join(output(path, write), p.Close())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&target, "target", "", "compile for target `T`: cuda, opencl, c, llvm, go or interp")
	flags.BoolVar(&parts.summary, "summary", false, "only the loops, and why they were not fused, vectorised or given to a GPU")
	flags.BoolVar(&parts.ir, "ir", false, "only the IR after each pass")
	flags.BoolVar(&parts.code, "code", false, "only the generated code for the CPU")
	flags.BoolVar(&parts.device, "device-code", false, "only the generated code for the GPU")
	flags.BoolVar(&parts.json, "json", false, "only the execution graph, as JSON")
	flags.BoolVar(&parts.dot, "dot", false, "only the execution graph, for Graphviz")
	flags.BoolVar(&html, "html", false, "write a page with the source and the IR after each pass, side by side")
	flags.StringVarP(&path, "output", "o", "", "write to `FILE`")
	for _, part := range []string{"summary", "ir", "code", "device-code", "json", "dot"} {
		cmd.MarkFlagsMutuallyExclusive("html", part)
	}
	return cmd
}

// explained is the parts of an explanation that were asked for.
type explained struct{ summary, ir, code, device, json, dot bool }

func (wanted explained) text(explain func() *kiln.Explanation) func(io.Writer) error {
	return func(w io.Writer) error {
		var b strings.Builder
		e, all := explain(), wanted == explained{}
		section := func(alone bool, title, text string) {
			if all && text != "" {
				fmt.Fprintf(&b, "== %s\n%s\n", title, text)
			} else if alone {
				b.WriteString(text)
			}
		}
		for _, pass := range e.Passes {
			if all || wanted.ir {
				fmt.Fprintf(&b, "== IR after %s\n%s\n", pass.Name, pass.IR)
			}
		}
		section(wanted.code, "generated code", e.Code)
		section(wanted.device, "generated code for the GPU", e.DeviceCode)
		section(wanted.dot, "execution graph", e.GraphDOT)
		if wanted.json {
			b.WriteString(e.GraphJSON)
		}
		section(wanted.summary, "summary", e.String())
		_, err := io.WriteString(w, b.String())
		return err
	}
}
