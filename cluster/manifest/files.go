package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// Stdin is the file name of what is read from "-".
	Stdin = "stdin"
	// maxFileBytes holds some 20,000 pods as kubectl prints them in JSON.
	maxFileBytes = 256 << 20
)

var extensions = []string{".yaml", ".yml", ".json"}

// findFiles lists each file once, however many of the paths lead to it.
func findFiles(paths []string) (files []string, problems []Problem) {
	seen := map[string]bool{}
	add := func(file string) {
		if clean := filepath.Clean(file); !seen[clean] {
			seen[clean] = true
			files = append(files, file)
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path != "-" && err == nil && info.IsDir() {
			problems = append(problems, walk(path, add)...)
		} else {
			add(path)
		}
	}
	return files, problems
}

func walk(root string, add func(file string)) (problems []Problem) {
	// The separator makes a link to a folder count as that folder.
	root += string(filepath.Separator)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != root && strings.HasPrefix(entry.Name(), "."); {
		case err != nil:
			problems = append(problems, fileProblem(path, err))
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) && !isSpecial(path):
			add(path)
		}
		return nil
	})
	return problems
}

// isSpecial is true of a pipe or device, which could block, and of a link to one or to a folder.
func isSpecial(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

func fileProblem(file string, err error) Problem {
	if pathErr, wrapped := errors.AsType[*fs.PathError](err); wrapped {
		err = pathErr.Err
	}
	return Problem{File: file, Message: err.Error()}
}

func readFile(file string, stdin io.Reader) []*Document {
	if file == "-" {
		return Stream(Stdin, stdin, maxFileBytes)
	}
	in, err := os.Open(file)
	if err != nil {
		return []*Document{{broken: new(fileProblem(file, err))}}
	}
	defer in.Close()
	return Stream(file, in, maxFileBytes)
}
