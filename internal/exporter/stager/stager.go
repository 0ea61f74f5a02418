// Package stager compiles marked functions from inside their own package. Its source is built into
// the user's module, where it can use only Kiln's public API.
package stager

import (
	"context"
	"encoding/gob"
	"errors"
	"log"
	"os"

	"github.com/kiln-dsl/kiln"
)

// A Job is one Go package or C library to generate.
type Job struct {
	Name            string // the import path, or the name of the library
	C, LLVM, PureGo bool
	Functions       []Function
}

// A Function is an export, less the staging function.
type Function struct {
	Name   string
	Params []string
}

// A Result is the files of a job, or else why there are none.
type Result struct {
	Files map[string][]byte
	Error string
}

// Main takes jobs from standard input, and writes their results to the file that its argument names,
// since the user's code may print. It is given the staging functions of all the jobs, in order.
func Main(staged ...any) {
	var jobs []Job
	if err := gob.NewDecoder(os.Stdin).Decode(&jobs); err != nil {
		log.Fatal(err)
	}
	results := make([]Result, len(jobs))
	for i, job := range jobs {
		var exports []kiln.Export
		for _, f := range job.Functions {
			exports, staged = append(exports, kiln.Export{Name: f.Name, Params: f.Params, Staged: staged[0]}), staged[1:]
		}
		var err error
		if results[i].Files, err = job.generate(context.Background(), exports); err != nil {
			results[i].Error = err.Error()
		}
	}
	file, err := os.Create(os.Args[1])
	if err == nil {
		err = errors.Join(gob.NewEncoder(file).Encode(results), file.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (j Job) generate(ctx context.Context, exports []kiln.Export) (map[string][]byte, error) {
	switch {
	case j.LLVM:
		return kiln.GenerateC(ctx, j.Name, exports, kiln.Target("llvm"))
	case j.C:
		return kiln.GenerateC(ctx, j.Name, exports)
	case j.PureGo:
		return kiln.GenerateGo(ctx, j.Name, exports, kiln.Target("go"))
	}
	return kiln.GenerateGo(ctx, j.Name, exports)
}
