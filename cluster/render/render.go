// Package render turns a tree's Helm charts and kustomizations into objects. It opens no
// connection, runs no program, and reads nothing outside the tree.
package render

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/zonewarden/zonewarden/cluster/manifest"
)

// Render returns what the tree's charts and kustomizations hold, and claims their files. Of two values
// files the later wins. One within a chart's folder is for that chart alone, and any other for all.
func Render(tree *manifest.Tree, namespace string, values []string) manifest.Set {
	set := renderCharts(tree, namespace, values)
	set.Add(renderKustomizations(tree))
	slices.Sort(set.Notes)
	set.Notes = slices.Compact(set.Notes)
	set.Objects = slices.DeleteFunc(set.Objects, func(object *manifest.Object) bool {
		return tree.Excluded(object.File())
	})
	set.Problems = slices.DeleteFunc(set.Problems, func(problem manifest.Problem) bool {
		return tree.Excluded(problem.File)
	})
	return set
}

// timeLimit is for one chart or kustomization, as a template can loop for ever.
const timeLimit = time.Minute

var errTooSlow = errors.New("it takes over a minute")

// guarded survives a library's panic, and stops waiting at the limit.
func guarded[Result any](work func() (Result, error)) (Result, error) {
	type outcome struct {
		result Result
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if fault := recover(); fault != nil {
				done <- outcome{err: fmt.Errorf("%v", fault)}
			}
		}()
		result, err := work()
		done <- outcome{result, err}
	}()
	select {
	case finished := <-done:
		return finished.result, finished.err
	case <-time.After(timeLimit):
		return outcome{}.result, errTooSlow
	}
}

// silence hides the advice on deprecated fields that both libraries print, until its result is called.
func silence() (restore func()) {
	stderr, logs := os.Stderr, log.Writer()
	os.Stderr = nil
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logs)
	}
}

// reason puts an error on one line. It keeps the end of a long one, which holds the cause.
func reason(err error) string {
	const longest = 240
	text := []rune(strings.Join(strings.Fields(err.Error()), " "))
	if len(text) > longest {
		text = append([]rune("..."), text[len(text)-longest:]...)
	}
	return strings.TrimSuffix(string(text), ".")
}
