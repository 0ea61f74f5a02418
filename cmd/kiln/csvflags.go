package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln-dsl/kiln/dsls/csv"
)

// csvFlags adds the options of the CSV reader to cmd. Call the result once the flags are parsed.
func csvFlags(cmd *cobra.Command) func() (csv.Options, error) {
	var opts csv.Options
	flags := cmd.Flags()
	separator := flags.String("separator", "", "the character between CSV cells, or tab or space (default: detected)")
	decimal := flags.String("decimal", "", "the decimal mark: point or comma (default: detected)")
	header := flags.String("header", "", "whether the first row names the columns: yes or no (default: detected)")
	skip := flags.Int("skip", 0, "the number of lines above the table (default: detected)")
	footer := flags.Int("footer", 0, "the number of lines below the table (default: detected)")
	flags.StringVar(&opts.Encoding, "encoding", "", "such as utf-8, windows-1251 or shift_jis (default: detected)")
	flags.BoolVar(&opts.KeepSpaces, "keep-spaces", false, "keep the spaces around text")
	flags.BoolVar(&opts.NoQuotes, "no-quotes", false, "treat the double quote as an ordinary character")

	lines := func(flag string, n int) (int, error) {
		switch {
		case n < 0:
			return 0, fmt.Errorf("--%s is %d; want a number of lines", flag, n)
		case n == 0 && flags.Changed(flag):
			return csv.None, nil
		}
		return n, nil
	}
	return func() (_ csv.Options, err error) {
		var ok bool
		if opts.Separator, ok = character(*separator); !ok {
			return opts, fmt.Errorf("--separator is %q; want one character, tab or space", *separator)
		}
		if opts.Decimal, ok = character(*decimal); !ok {
			return opts, fmt.Errorf("--decimal is %q; want point or comma", *decimal)
		}
		headers := map[string]csv.Header{"": csv.DetectHeader, "yes": csv.WithHeader, "true": csv.WithHeader, "no": csv.NoHeader, "false": csv.NoHeader}
		if opts.Header, ok = headers[strings.ToLower(*header)]; !ok {
			return opts, fmt.Errorf("--header is %q; want yes or no", *header)
		}
		if opts.Skip, err = lines("skip", *skip); err != nil {
			return opts, err
		}
		opts.Footer, err = lines("footer", *footer)
		return opts, err
	}
}

// character reads a character, or the name of one that is awkward in a shell. It gives 0 for "".
func character(flag string) (rune, bool) {
	if runes := []rune(flag); len(runes) == 1 {
		return runes[0], true
	}
	r, ok := map[string]rune{"": 0, "tab": '\t', `\t`: '\t', "space": ' ', "comma": ',', "semicolon": ';', "pipe": '|', "point": '.'}[strings.ToLower(flag)]
	return r, ok
}

// reportSkipped tells the user which lines were not taken for part of a table.
func reportSkipped(cmd *cobra.Command, path string, skipped []csv.SkippedLine) {
	const most = 5
	for _, s := range skipped[:min(len(skipped), most)] {
		cmd.PrintErrf("kiln: %s: skipped line %d: %.60q\n", path, s.Line, s.Text)
	}
	if len(skipped) > most {
		cmd.PrintErrf("kiln: %s: skipped %d lines in all\n", path, len(skipped))
	}
}
