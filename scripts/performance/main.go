// Command performance times Kiln beside its peers, and writes the table in docs/performance.md.
//
// From the root of the repository, with nothing else running:
//
//	go run ./scripts/performance -data INPUTS -peers TIMINGS.json -again 'python run.py INPUTS'
//
// TIMINGS.json has a line for each workload and peer. With -again, each round first runs the peers that
// were nearly the fastest there, by adding WORKLOAD --peer NAME to the command, and Kiln is compared with those times.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/kiln-dsl/kiln/benchmarks"
)

func main() {
	var s sitting
	flag.StringVar(&s.data, "data", "", "the folder of the peers' inputs")
	flag.IntVar(&s.rounds, "rounds", 5, "how often to time each app")
	peers := flag.String("peers", "", "the file of the peers' timings")
	again := flag.String("again", "", "the command that times peers, with spaces between its words")
	page := flag.String("o", "docs/performance.md", "the page whose table to replace")
	flag.Parse()
	log.SetFlags(0)
	if s.again = strings.Fields(*again); s.data == "" || *peers == "" || s.rounds < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := s.remake(*page, *peers); err != nil {
		log.Fatal("performance: ", err)
	}
}

func (s *sitting) remake(page, peers string) (err error) {
	before, after, err := around(page)
	if err != nil {
		return err
	}
	if s.peers, err = os.ReadFile(peers); err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp("", "kiln-performance-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.scratch)) }()
	s.kiln = filepath.Join(s.scratch, "kiln")
	if _, err := s.output("go", "build", "-o", s.kiln, "./cmd/kiln"); err != nil {
		return err
	}
	var rows []row
	for _, app := range benchmarks.Names() {
		r, err := s.measure(app)
		if err != nil {
			return fmt.Errorf("%s: %w", app, err)
		}
		log.Printf("%-18s %.2fx", app, median(r.rounds, ratio))
		rows = append(rows, r)
	}
	return os.WriteFile(page, []byte(before+table(rows)+after), 0o644)
}

const opening, closing = "<!-- go run ./scripts/performance writes from here -->\n", "<!-- to here -->\n"

// around returns the page without its table.
func around(page string) (before, after string, err error) {
	text, err := os.ReadFile(page)
	if err != nil {
		return "", "", err
	}
	head, rest, _ := bytes.Cut(text, []byte(opening))
	_, tail, found := bytes.Cut(rest, []byte(closing))
	if !found {
		return "", "", fmt.Errorf("%s lacks the lines %q and %q", page, opening, closing)
	}
	return string(head) + opening, closing + string(tail), nil
}
