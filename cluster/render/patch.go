package render

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/cluster/manifest"
)

// patch is a place where a field of some objects may have been written.
type patch struct {
	manifest.Origin
	// kind and name are patterns, and empty for any.
	kind, name string
}

// readPatches notes where each patch is written.
//
//nolint:staticcheck // Repositories still use the deprecated fields.
func (k *kustomization) readPatches(file *manifest.Document) {
	// An inline patch is a block of text that starts on the line after its key.
	inline := func(steps ...string) manifest.Position {
		at, _ := file.Find(steps)
		at.Line++
		return at
	}
	for i, entry := range k.spec.PatchesStrategicMerge {
		p := types.Patch{Path: string(entry)}
		if strings.Contains(p.Path, "\n") {
			p = types.Patch{Patch: string(entry)}
		}
		k.readPatch(p, inline("patchesStrategicMerge", strconv.Itoa(i)))
	}
	for i, p := range k.spec.Patches {
		k.readPatch(p, inline("patches", strconv.Itoa(i), "patch"))
	}
	for i, p := range k.spec.PatchesJson6902 {
		k.readPatch(p, inline("patchesJson6902", strconv.Itoa(i), "patch"))
	}
}

func (k *kustomization) readPatch(p types.Patch, start manifest.Position) {
	text := p.Patch
	if p.Path != "" {
		path := filepath.Join(k.folder, p.Path)
		content, _ := k.tree.ReadFile(path) // The build reports a patch that cannot be read.
		text, start = string(content), manifest.Position{File: k.tree.Name(path), Line: 1}
		k.patchFiles = append(k.patchFiles, path)
	}
	var operations []struct{ Op, Path string }
	if yaml.Unmarshal([]byte(text), &operations) == nil && p.Target != nil {
		document := manifest.Fragment(start, text)
		for i, written := range operations {
			k.patches = append(k.patches, patch{newOperation(document, i, written.Path), p.Target.Kind, p.Target.Name})
		}
		return
	}
	// The empty lines put an inline patch on its own lines of the kustomization.
	parsed := k.tree.Parse(start.File, strings.Repeat("\n", max(0, start.Line-1))+text)
	k.problems = append(k.problems, parsed.Problems...)
	for _, object := range parsed.Objects {
		if p.Target != nil {
			k.patches = append(k.patches, patch{object, p.Target.Kind, p.Target.Name})
		} else {
			k.patches = append(k.patches, patch{object, object.Kind, regexp.QuoteMeta(object.Name)})
		}
	}
}

// operation is one step of a JSON patch.
type operation struct {
	document *manifest.Document
	index    string
	pointer  []string
}

func newOperation(document *manifest.Document, index int, pointer string) operation {
	o := operation{document: document, index: strconv.Itoa(index)}
	for step := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		o.pointer = append(o.pointer, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
	}
	return o
}

// Find claims a field that the operation sets, and one that it changes a part of.
func (o operation) Find(steps []string) (manifest.Position, int) {
	shared := min(len(steps), len(o.pointer))
	if !slices.Equal(steps[:shared], o.pointer[:shared]) {
		return manifest.Position{}, -1
	}
	at, depth := o.document.Find(append([]string{o.index, "value"}, steps[shared:]...))
	return at, shared + max(0, depth-2)
}

func matches(pattern, text string) bool {
	matched, _ := regexp.MatchString("^(?:"+pattern+")$", text)
	return pattern == "" || matched
}

// originsOf returns the resource that an object was built from, and then the patches to it.
func originsOf(built *manifest.Object, sources []*manifest.Object, parts []*kustomization) []manifest.Origin {
	// A name may have gained a prefix and a suffix.
	var source *manifest.Object
	for _, candidate := range sources {
		fits := candidate.Kind == built.Kind && strings.Contains(built.Name, candidate.Name)
		if fits && (source == nil || len(candidate.Name) > len(source.Name)) {
			source = candidate
		}
	}
	if source == nil {
		return nil
	}
	origins := []manifest.Origin{source}
	for _, k := range parts {
		for _, p := range k.patches {
			if matches(p.kind, built.Kind) && (matches(p.name, source.Name) || matches(p.name, built.Name)) {
				origins = append(origins, p.Origin)
			}
		}
	}
	return origins
}
