// Package plan runs the solver on services that a file describes.
package plan

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/internal/parallel"
)

const (
	maxInputBytes = 64 << 20
	// batchSize keeps the cores busy without holding every plan of a long stream in memory.
	batchSize = 256
)

// printer writes the plan of the document with that number, counted from 1.
type printer func(out io.Writer, number int, problem solver.Problem, plan solver.Plan) error

var printers = map[string]printer{"text": printText, "json": printJSON}

// Formats lists the values that Run takes as its format.
var Formats = []string{"text", "json"}

// Run prints a plan for each document of in. It stops at the first bad one.
func Run(in io.Reader, out io.Writer, format string) error {
	printPlan := printers[format]
	if printPlan == nil {
		return fmt.Errorf("unknown output format %q: use text or json", format)
	}
	buffered := bufio.NewWriter(out)
	name := manifest.Stdin
	if file, ok := in.(*os.File); ok && file != os.Stdin {
		name = file.Name()
	}
	err := planEach(name, in, buffered, printPlan)
	return cmp.Or(err, buffered.Flush())
}

// solved is the outcome of one document.
type solved struct {
	problem solver.Problem
	plan    solver.Plan
	err     error
}

func solve(document *manifest.Document) solved {
	problem, err := problemOf(document)
	if err != nil {
		return solved{err: err}
	}
	return solved{problem: problem, plan: solver.Solve(problem)}
}

func planEach(name string, in io.Reader, out io.Writer, printPlan printer) error {
	number := 0
	for batch := range slices.Chunk(manifest.Stream(name, in, maxInputBytes), batchSize) {
		for _, result := range parallel.Map(batch, solve) {
			if errors.Is(result.err, manifest.ErrEmpty) {
				continue
			}
			number++
			if result.err != nil {
				return fmt.Errorf("document %d: %w", number, result.err)
			}
			if err := printPlan(out, number, result.problem, result.plan); err != nil {
				return err
			}
		}
	}
	if number == 0 {
		return errors.New("the input holds no document")
	}
	return nil
}
