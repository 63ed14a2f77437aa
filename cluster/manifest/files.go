package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
		if path != "-" && isFolder(path) {
			problems = append(problems, walk(path, add)...)
		} else {
			add(path)
		}
	}
	return files, problems
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func walk(folder string, add func(file string)) (problems []Problem) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		problems = append(problems, fileProblem(folder, err))
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			problems = append(problems, walk(path, add)...)
		case !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
		case entry.Type().IsRegular() || !isSpecial(path):
			add(path)
		}
	}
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

func readFile(file string, stdin io.Reader) []*document {
	var text string
	var err error
	if file == "-" {
		file = Stdin
		text, err = readText(stdin)
	} else {
		text, err = readPath(file)
	}
	if err != nil {
		return []*document{{broken: new(fileProblem(file, err))}}
	}
	return split(file, text)
}

func readPath(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(file)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readText(in io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("is over the limit of %d MiB for a file. Split it", maxFileBytes>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	text := string(data)
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	return text, err
}
