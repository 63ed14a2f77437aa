// Package manifest reads Kubernetes objects from files, folders and standard input as kubectl
// does, and finds the line of any of their fields.
package manifest

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/zonewarden/zonewarden/internal/parallel"
)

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

// Tidy sorts problems by file and line, and keeps one of those that say a file is a template.
func Tidy(problems []Problem) []Problem {
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	templates := map[string]bool{}
	return slices.DeleteFunc(problems, func(p Problem) bool {
		if p.Message != unrendered {
			return false
		}
		repeated := templates[p.File]
		templates[p.File] = true
		return repeated
	})
}

// Set is what some paths hold.
type Set struct {
	// Objects are in the order of the paths, and of their lines.
	Objects  []*Object
	Problems []Problem
}

// Read reads files, folders, and stdin for "-". A problem costs only the document that has it.
func Read(paths []string, stdin io.Reader) Set {
	files, problems := findFiles(paths)
	documents := parallel.Map(files, func(file string) []*Document { return readFile(file, stdin) })
	set := Set{Problems: problems}
	for _, part := range parallel.Map(slices.Concat(documents...), (*Document).read) {
		set.Objects = append(set.Objects, part.Objects...)
		set.Problems = append(set.Problems, part.Problems...)
	}
	set.Problems = Tidy(set.Problems)
	return set
}
