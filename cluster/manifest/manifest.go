// Package manifest reads Kubernetes objects from files, folders and standard input as kubectl
// does, and finds the line of any of their fields.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/zonewarden/zonewarden/internal/parallel"
)

// Stdin is the file name of what is read from "-".
const Stdin = "stdin"

// Problem is a piece of input that cannot be read.
type Problem struct {
	File string `json:"file"`
	// Line is 0 for a problem with the whole file.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	if p.Line == 0 {
		return p.File + ": " + p.Message
	}
	return p.File + ":" + strconv.Itoa(p.Line) + ": " + p.Message
}

func fileProblem(file string, err error) Problem {
	if pathErr, wrapped := errors.AsType[*fs.PathError](err); wrapped {
		err = pathErr.Err
	}
	return Problem{File: file, Message: err.Error()}
}

// Tidy sorts problems by file and line. It keeps one of those that are alike, and one of those that
// say a file is a template.
func Tidy(problems []Problem) []Problem {
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	templates := map[string]bool{}
	return slices.DeleteFunc(slices.Compact(problems), func(p Problem) bool {
		if p.Message != unrendered && !strings.HasSuffix(p.Message, unsubstituted) {
			return false
		}
		repeated := templates[p.File]
		templates[p.File] = true
		return repeated
	})
}

// Set is what some paths hold.
type Set struct {
	// Objects are the rendered ones, and then those of plain files in the order of their lines.
	Objects  []*Object
	Problems []Problem
	// Skipped are the problems of files that were not named and hold nothing to check.
	Skipped []Problem
	// Notes say what else was left out.
	Notes []string
	// Partial is set if some of what was left out may be a Service.
	Partial bool
}

// Add appends another set.
func (s *Set) Add(other Set) {
	s.Objects = append(s.Objects, other.Objects...)
	s.Problems = append(s.Problems, other.Problems...)
	s.Skipped = append(s.Skipped, other.Skipped...)
	s.Notes = append(s.Notes, other.Notes...)
	s.Partial = s.Partial || other.Partial
}

// Omit records something that could not be read, and that may hold anything.
func (s *Set) Omit(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
	s.Partial = true
}

// Reader reads a repository.
type Reader struct {
	// Kinds are those that matter. A broken file that was not named is a problem only if it holds
	// one. With none, every broken file is.
	Kinds []string
	// Exclude holds patterns of files and folders to leave out.
	Exclude []string
	// Render, unless nil, returns what the tree's charts and kustomizations hold, and claims their files.
	Render func(*Tree) Set
}

// Read reads files and folders, and stdin for "-", as they are.
func Read(paths []string, stdin io.Reader) Set {
	return Reader{}.Read(paths, stdin)
}

// Read reads files and folders, and stdin for "-". A problem costs only the document that has it.
func (r Reader) Read(paths []string, stdin io.Reader) Set {
	tree, set := newTree(r, paths)
	if r.Render != nil {
		set.Add(r.Render(tree))
	}
	documents := parallel.Map(tree.unclaimed(), func(file File) []*Document { return tree.open(file, stdin) })
	set.Add(readAll(slices.Concat(documents...)))
	set.Problems = Tidy(set.Problems)
	return set
}

func readAll(documents []*Document) (set Set) {
	for _, part := range parallel.Map(documents, (*Document).read) {
		set.Add(part)
	}
	return set
}

func (t *Tree) open(file File, stdin io.Reader) []*Document {
	if file.Path == "-" {
		return fromHelm(Stream(Stdin, stdin, maxFileBytes))
	}
	in, err := os.Open(file.Path)
	if err != nil {
		return []*Document{{broken: new(fileProblem(file.Path, err))}}
	}
	defer in.Close()
	if file.Named {
		return Stream(file.Path, in, maxFileBytes)
	}
	return t.found(file.Path, in)
}

// found reads a file that the user did not name.
func (t *Tree) found(name string, in io.Reader) []*Document {
	text, err := readText(in, maxFileBytes)
	switch {
	case err != nil:
		return []*Document{{broken: new(fileProblem(name, err)), found: true, optional: t.kinds != nil}}
	case t.kinds != nil && !strings.Contains(text, "kind") && !strings.Contains(text, "apiVersion"):
		return nil
	}
	optional := t.kinds != nil && !t.Matters(text)
	documents := split(name, text)
	for _, document := range documents {
		document.found, document.optional = true, optional
	}
	return documents
}

// Parse reads text that a renderer loaded or made.
func (t *Tree) Parse(name, text string) Set {
	return readAll(t.found(name, strings.NewReader(text)))
}

// Matters reports whether text, which need not parse, seems to hold one of the reader's kinds.
func (t *Tree) Matters(text string) bool {
	for line := range strings.Lines(text) {
		if strings.Contains(line, "kind") && t.kinds().MatchString(line) {
			return true
		}
	}
	return false
}
