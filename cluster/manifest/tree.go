package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxFileBytes holds some 20,000 pods as kubectl prints them in JSON.
const maxFileBytes = 256 << 20

// ErrOutside says that a path, or a link on the way, leaves the tree.
var ErrOutside = errors.New("is outside the tree that is checked")

// File is one that the user named, or that a named folder holds.
type File struct {
	// Path is as the user would write it. Real is absolute, and has no links in its folders.
	Path, Real string
	Named      bool
}

// Tree is all that a run may read. For each named path it is the git repository that holds the
// path, or else the working folder if that holds it, or else the path's own folder.
type Tree struct {
	Files []File

	// named are the named folders, and the folders of named files.
	named   []File
	roots   []string
	claimed map[string]bool
	exclude []pattern
	kinds   func() *regexp.Regexp
}

func newTree(r Reader, paths []string) (*Tree, Set) {
	t := &Tree{claimed: map[string]bool{}}
	if len(r.Kinds) > 0 {
		// An indented kind is a reference, as in an autoscaler's target, unless it is in a list's item.
		t.kinds = sync.OnceValue(func() *regexp.Regexp {
			return regexp.MustCompile(`(?:(?:^(?:- )?|^\{.*)kind|"kind")\s*:\s*["']?(?:` + strings.Join(r.Kinds, "|") +
				`)\b|kind:\W*(?i:DestinationRule)`)
		})
	}
	w := walker{Tree: t, seen: map[string]bool{}}
	for _, text := range r.Exclude {
		t.exclude = append(t.exclude, compilePattern(text))
	}
	w.addAll(paths)
	if len(w.hidden) > 0 {
		w.set.Notes = append(w.set.Notes, "Skipped hidden folders, which are read only when named: "+few(w.hidden)+".")
	}
	if len(w.links) > 0 {
		w.set.Omit("Skipped links that lead nowhere or out of the tree: %s.", few(w.links))
	}
	return t, w.set
}

var wildcards = strings.NewReplacer(`\*\*/`, "(.*/)?", `\*\*`, ".*", `\*`, "[^/]*", `\?`, "[^/]")

// pattern matches whole names at any depth of a path. Only ** spans folders.
type pattern struct {
	*regexp.Regexp
	startsOutside bool
}

func compilePattern(text string) pattern {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(filepath.Clean(text), "?"))
	return pattern{regexp.MustCompile("(^|/)" + wildcards.Replace(quoted) + "(/|$)"), !filepath.IsLocal(text)}
}

func few(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func realPath(path string) (string, error) {
	workingFolder, err := os.Getwd()
	if !filepath.IsAbs(path) {
		// Join would drop the ".." that follows a link.
		path = workingFolder + string(filepath.Separator) + path
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// addFolder widens the tree to a named folder, and returns its real path.
func (t *Tree) addFolder(path string) (string, error) {
	if at := slices.IndexFunc(t.named, func(folder File) bool { return folder.Path == path }); at >= 0 {
		return t.named[at].Real, nil
	}
	folder, err := realPath(path)
	if err == nil {
		t.named = append(t.named, File{Path: path, Real: folder})
		t.roots = append(t.roots, rootOf(folder))
	}
	return folder, err
}

func rootOf(folder string) string {
	for above := folder; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			return above
		}
	}
	if here, err := realPath("."); err == nil && here != filepath.Dir(here) && within(here, folder) {
		return here
	}
	return folder
}

// Resolve returns the real path of something that exists within the tree.
func (t *Tree) Resolve(path string) (string, error) {
	resolved, err := realPath(path)
	if err != nil {
		return "", fs.ErrNotExist
	}
	if !slices.ContainsFunc(t.roots, func(root string) bool { return within(root, resolved) }) {
		return "", ErrOutside
	}
	return resolved, nil
}

// ReadFile reads a regular file within the tree.
func (t *Tree) ReadFile(path string) ([]byte, error) {
	resolved, err := t.Resolve(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name(path), err)
	}
	if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() || info.Size() > maxYAMLBytes {
		return nil, fmt.Errorf("%s: is not a file of at most 32 MiB", t.Name(path))
	}
	return os.ReadFile(resolved)
}

// Name spells a real path as the user would, starting from the nearest path that they named.
func (t *Tree) Name(path string) string {
	name, nearest := path, ""
	for _, folder := range t.named {
		relative, err := filepath.Rel(folder.Real, path)
		if err == nil && (nearest == "" || len(relative) < len(nearest)) {
			name, nearest = filepath.Join(folder.Path, relative), relative
		}
	}
	return name
}

// Excluded reports whether the user asked to leave out a path, spelt as they would.
func (t *Tree) Excluded(name string) bool {
	if len(t.exclude) == 0 {
		return false
	}
	// The folders above a named one, as in /builds/test/repo, count only for a pattern that starts as far out.
	name = filepath.Clean(name)
	below := name
	if !filepath.IsLocal(name) {
		below = ""
		for _, folder := range t.named {
			if within(folder.Path, name) {
				below, _ = filepath.Rel(folder.Path, name)
			}
		}
	}
	return slices.ContainsFunc(t.exclude, func(p pattern) bool {
		return p.MatchString(below) || p.startsOutside && p.MatchString(name)
	})
}

// Claim keeps a file, or all of a folder, from being read as it is.
func (t *Tree) Claim(realPath string) {
	t.claimed[realPath] = true
}

// Claimed reports whether a real path, or a folder above it, was claimed.
func (t *Tree) Claimed(realPath string) bool {
	for above := realPath; len(t.claimed) > 0 && above != filepath.Dir(above); above = filepath.Dir(above) {
		if t.claimed[above] {
			return true
		}
	}
	return false
}

func (t *Tree) unclaimed() []File {
	return slices.DeleteFunc(slices.Clone(t.Files), func(file File) bool { return t.Claimed(file.Real) })
}
