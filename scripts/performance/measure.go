package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/kiln-dsl/kiln/internal/recording"
)

// A sitting times every app, each in processes of its own.
type sitting struct {
	data   string
	rounds int
	peers  []byte   // their timings
	again  []string // or nil

	scratch, kiln string
}

// A timing is a line from a peer or from kiln bench.
type timing struct {
	Workload, Peer string
	Seconds        float64

	Compile     float64 `json:"compile_seconds"`
	Plain       float64 `json:"go_seconds"`
	FastestPeer string  `json:"fastest_peer"`
	PeerSeconds float64 `json:"peer_seconds"`
	PeakBytes   []int64 `json:"peak_bytes"`
}

// A row is all that is known of an app.
type row struct {
	app          string
	rounds       []timing // the first had an empty cache
	bytes, flops float64  // of one call; an operation in float32 counts as half
	limits       recording.Limits
}

func (s *sitting) output(command ...string) ([]byte, error) {
	var complaints bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "KILN_CACHE="+s.cache()), &complaints
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%v: %w\n%s", cmd, err, &complaints)
	}
	return out, nil
}

func (s *sitting) cache() string { return filepath.Join(s.scratch, "cache") }

func (s *sitting) measure(app string) (r row, err error) {
	r.app = app
	rivals, err := contenders(s.peers, app)
	if err != nil {
		return r, err
	}
	if err := os.RemoveAll(s.cache()); err != nil {
		return r, err
	}
	for range s.rounds {
		t, err := s.round(app, rivals)
		if err != nil {
			return r, err
		}
		r.rounds = append(r.rounds, t)
	}
	return r, s.count(&r)
}

// contenders returns the peers that noise might make the fastest.
func contenders(peers []byte, app string) (names []string, err error) {
	const nearly = 1.25
	var all []timing
	for in := json.NewDecoder(bytes.NewReader(peers)); in.More(); {
		var t timing
		if err := in.Decode(&t); err != nil {
			return nil, fmt.Errorf("the peers' timings, after byte %d: %w", in.InputOffset(), err)
		}
		if t.Workload == app && t.Peer != "kiln" {
			all = append(all, t)
		}
	}
	for _, t := range all {
		if !slices.ContainsFunc(all, func(other timing) bool { return nearly*other.Seconds < t.Seconds }) && !slices.Contains(names, t.Peer) {
			names = append(names, t.Peer)
		}
	}
	if names == nil {
		return nil, errors.New("no peer has a timing of it")
	}
	return names, nil
}

func (s *sitting) round(app string, rivals []string) (t timing, err error) {
	peers, file := s.peers, filepath.Join(s.scratch, "peers.json")
	if len(s.again) > 0 {
		command := append(slices.Clip(s.again), app)
		for _, name := range rivals {
			command = append(command, "--peer", name)
		}
		if peers, err = s.output(command...); err != nil {
			return t, err
		}
	}
	if err := os.WriteFile(file, peers, 0o600); err != nil {
		return t, err
	}
	line, err := s.output(s.kiln, "bench", app, "--data", s.data, "--peers", file, "--json")
	if err != nil {
		return t, err
	}
	return t, json.Unmarshal(line, &t)
}

// count takes the work of a call, and the machine's limits, from a profile.
func (s *sitting) count(r *row) error {
	file := filepath.Join(s.scratch, "profile.kiln")
	if _, err := s.output(s.kiln, "profile", r.app, "--data", s.data, "-o", file); err != nil {
		return err
	}
	stored, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	profile, err := recording.Read(bytes.NewReader(stored))
	if err != nil {
		return err
	}
	if profile.Limits == nil {
		return errors.New("the machine's limits could not be measured")
	}
	r.limits = *profile.Limits
	for _, p := range profile.Programs {
		calls := max(p.Total.Counts[recording.Runs], 1)
		for _, step := range p.Rows {
			r.bytes += step.Counts[recording.Moved] / calls
			r.flops += (step.Counts[recording.Flops32]/2 + step.Counts[recording.Flops64]) / calls
		}
	}
	return nil
}
