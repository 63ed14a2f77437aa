// Package plan runs the solver on services that a file describes.
package plan

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/zonewarden/zonewarden/balancer/solver"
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
	err := planEach(in, buffered, printPlan)
	return cmp.Or(err, buffered.Flush())
}

func planEach(in io.Reader, out io.Writer, printPlan printer) error {
	text, err := readText(in)
	if err != nil {
		return err
	}
	number := 0
	for document, err := range documents(text) {
		number++
		var problem solver.Problem
		if err == nil {
			problem, err = problemOf(document)
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", number, err)
		}
		if err := printPlan(out, number, problem, solver.Solve(problem)); err != nil {
			return err
		}
	}
	if number == 0 {
		return errors.New("the input holds no document")
	}
	return nil
}
