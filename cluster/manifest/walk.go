package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var extensions = []string{".yaml", ".yml", ".json"}

// walker lists a tree's files, each once, however many of the paths lead to it.
type walker struct {
	*Tree
	set           Set
	seen          map[string]bool
	hidden, links []string
}

// addAll settles the tree's bounds first, so that the order of the paths does not decide which links count.
func (w *walker) addAll(paths []string) {
	for _, path := range paths {
		if !isFolder(path) {
			path = filepath.Dir(path)
		}
		_, _ = w.addFolder(path) // Reading the path reports what is wrong with it.
	}
	for _, path := range paths {
		w.add(path)
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}

func (w *walker) add(path string) {
	if w.excludes(path) {
		return
	}
	if isFolder(path) {
		w.walk(path)
		return
	}
	file := File{Path: path, Real: path, Named: true}
	// Opening the file reports what is wrong with its folder.
	if folder, err := w.addFolder(filepath.Dir(path)); err == nil && path != "-" {
		file.Real = filepath.Join(folder, filepath.Base(path))
	}
	w.addFile(file)
}

func (w *walker) excludes(path string) bool {
	excluded := w.Excluded(path)
	w.set.Partial = w.set.Partial || excluded
	return excluded
}

func (w *walker) addFile(file File) {
	if !w.seen[file.Real] {
		w.seen[file.Real] = true
		w.Files = append(w.Files, file)
	} else if file.Named {
		w.Files[slices.IndexFunc(w.Files, func(found File) bool { return found.Real == file.Real })].Named = true
	}
}

func (w *walker) walk(folder string) {
	root, err := w.addFolder(folder)
	if err == nil {
		err = fs.WalkDir(os.DirFS(root), ".", func(relative string, entry fs.DirEntry, err error) error {
			file := File{Path: filepath.Join(folder, relative), Real: filepath.Join(root, relative)}
			if err != nil {
				w.set.Problems = append(w.set.Problems, fileProblem(file.Path, err))
			} else if relative != "." && !w.visit(file, entry) && entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	}
	if err != nil {
		w.set.Problems = append(w.set.Problems, fileProblem(folder, err))
	}
}

// visit returns false for what is hidden or excluded.
func (w *walker) visit(file File, entry fs.DirEntry) bool {
	name := entry.Name()
	switch {
	case w.excludes(file.Path):
		return false
	case strings.HasPrefix(name, "."):
		if entry.IsDir() && name != ".git" {
			w.hidden = append(w.hidden, file.Path)
		}
		return false
	case !slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) && name != "Kustomization":
	case entry.Type().IsRegular():
		w.addFile(file)
	case entry.Type() == fs.ModeSymlink:
		w.follow(file)
	}
	return true
}

// follow takes only a link to a regular file, as a pipe could block and a folder could loop.
func (w *walker) follow(link File) {
	target, err := w.Resolve(link.Real)
	if err != nil {
		w.links = append(w.links, link.Path)
	} else if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() {
		w.addFile(link)
	}
}
