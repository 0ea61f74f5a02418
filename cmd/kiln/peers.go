package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kiln-dsl/kiln/benchmarks"
)

// A record is one line of timings. The first group of fields is what every peer reports.
type record struct {
	Workload     string      `json:"workload"`
	Peer         string      `json:"peer"`
	Seconds      float64     `json:"seconds"`
	MinSeconds   float64     `json:"min_seconds"`
	FirstSeconds float64     `json:"first_seconds"`
	Runs         int         `json:"runs"`
	Checksum     json.Number `json:"checksum"`
	Version      string      `json:"version"`

	Target         string  `json:"target"`
	CompileSeconds float64 `json:"compile_seconds"`
	CopySeconds    float64 `json:"copy_seconds,omitempty"` // the part of Seconds that is not the kernels'
	GoSeconds      float64 `json:"go_seconds"`
	FastestPeer    string  `json:"fastest_peer,omitempty"`
	PeerSeconds    float64 `json:"peer_seconds,omitempty"`
	Ratio          float64 `json:"ratio,omitempty"`
	PeakBytes      []int64 `json:"peak_bytes"` // of each rank
	spread

	kernels []benchmarks.Kernel
}

var workloadName = regexp.MustCompile(`^[a-z0-9_]+$`)

// readPeers returns the fastest record for each workload, other than Kiln's own.
func readPeers(path string) (fastest map[string]record, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()

	fastest = map[string]record{}
	// Some shells redirect output to UTF-16, or put a byte-order mark before it.
	lines := bufio.NewScanner(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	number := 1
	for ; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var r record
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
			return nil, fmt.Errorf("%s:%d: want one JSON object on each line: %w", path, number, err)
		}
		if r.Workload == "" || r.Peer == "" || r.Seconds <= 0 {
			return nil, fmt.Errorf("%s:%d: want a workload, a peer and a positive number of seconds", path, number)
		}
		if !workloadName.MatchString(r.Workload) { // it would match no app, and so flatter Kiln
			return nil, fmt.Errorf("%s:%d: the workload %q must be named in lower-case letters, digits and _", path, number, r.Workload)
		}
		if best, ok := fastest[r.Workload]; r.Peer != "kiln" && (!ok || r.Seconds < best.Seconds) {
			fastest[r.Workload] = r
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, number, err)
	}
	if len(fastest) == 0 {
		return nil, fmt.Errorf("%s has no timing of a peer", path)
	}
	return fastest, nil
}
