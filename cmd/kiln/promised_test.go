package main

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// commandWords returns a line for each command from c down, and for each of their flags with its type.
func commandWords(c *cobra.Command) []string {
	c.InitDefaultVersionFlag()
	words := []string{c.CommandPath()}
	c.LocalFlags().VisitAll(func(f *pflag.Flag) {
		words = append(words, c.CommandPath()+" --"+f.Name+" "+f.Value.Type())
		if f.Shorthand != "" {
			words = append(words, c.CommandPath()+" -"+f.Shorthand+" "+f.Value.Type())
		}
	})
	for _, inner := range c.Commands() {
		words = append(words, commandWords(inner)...)
	}
	return words
}

// sourceWord matches where the product's code names a variable of the environment, a directive or a build tag.
var sourceWord = regexp.MustCompile(`"(KILN_[A-Z_]+|CC|MPICC)"|"(//kiln:[a-z]+)[" ]|//go:build .*\b(kiln_\w+)`)

func sourceWords(t *testing.T) (words []string) {
	module := os.DirFS("../..")
	err := fs.WalkDir(module, ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && path != "." && (d.Name()[0] == '.' || slices.Contains([]string{"testdata", "testenv", "browser"}, d.Name())):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(module, path)
		for line := range strings.Lines(string(text)) {
			if strings.Contains(line, "kiln") || strings.Contains(line, "KILN_") || strings.Contains(line, `CC"`) { // the pattern alone is slow
				for _, match := range sourceWord.FindAllStringSubmatch(line, -1) {
					words = append(words, strings.Join(match[1:], ""))
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return words
}

func TestPromisedWordsAreKept(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/promised.list")
	if err != nil {
		t.Fatal(err)
	}
	present := slices.Concat(commandWords(rootCommand()), sourceWords(t))
	for line := range strings.Lines(string(text)) {
		if word := strings.TrimSpace(line); !slices.Contains(present, word) {
			t.Errorf("%s is promised, and has gone", word)
		}
	}
}
