package exporter

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kiln-dsl/kiln/internal/exporter/stager"
)

//go:embed stager/stager.go
var stagerSource []byte

// hook joins the user's package, where it can name functions that are not exported.
const hook = `package %s

import kiln_stager "%s/kiln_stager"

func %s() { kiln_stager.Main(%s) }
`

// hookCaller is the program for a package other than main.
const hookCaller = `package main

import user %q

func main() { user.Kiln_Stage() }
`

// stage builds and runs a program that generates the outputs.
func (p *pkg) stage(ctx context.Context, outputs []*output) (results []stager.Result, err error) {
	var jobs []stager.Job
	var staged []string
	for _, o := range outputs {
		job := stager.Job{Name: o.library, C: o.library != "", LLVM: o.llvm, PureGo: o.pureGo}
		if !job.C {
			job.Name = p.path + "/" + o.dir
		}
		for _, e := range o.exports {
			job.Functions, staged = append(job.Functions, stager.Function{Name: e.name, Params: e.params}), append(staged, e.staged)
		}
		jobs = append(jobs, job)
	}

	entry, main := "main", "."
	if p.name != "main" {
		entry, main = "Kiln_Stage", "./kiln_stager/main"
		p.overlay[filepath.Join(p.dir, main, "main.go")] = fmt.Appendf(nil, hookCaller, p.path)
	}
	p.overlay[filepath.Join(p.dir, "kiln_stager", "stager.go")] = stagerSource
	p.overlay[filepath.Join(p.dir, "kiln-stager.go")] = fmt.Appendf(nil, hook, p.name, p.path, entry, strings.Join(staged, ", "))
	program, answer := filepath.Join(p.temp, "stager.exe"), filepath.Join(p.temp, "results")
	if _, err := p.goCommand(ctx, "build", "-ldflags=-s -w", "-o", program, main); err != nil {
		return nil, err
	}

	var request bytes.Buffer
	if err := gob.NewEncoder(&request).Encode(jobs); err != nil {
		return nil, err
	}
	cmd := p.command(ctx, program, answer)
	cmd.Stdin = &request
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var encoded []byte
	if err == nil {
		encoded, err = os.ReadFile(answer)
	}
	if err != nil {
		return nil, commandError(p.dir+": running the package to stage its exports", err, output)
	}
	err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&results)
	return results, err
}
