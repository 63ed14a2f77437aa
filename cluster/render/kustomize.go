package render

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/zonewarden/zonewarden/cluster/manifest"
)

// builder builds a tree's kustomizations, one at a time, as kustomize keeps global state.
type builder struct {
	tree *manifest.Tree
	set  manifest.Set
	// loaded is by real folder, and holds nil for a folder with no kustomization.
	loaded map[string]*kustomization
	built  map[*kustomization]bool
	// parsed holds resource files by real path.
	parsed map[string]manifest.Set
}

func renderKustomizations(tree *manifest.Tree) manifest.Set {
	b := &builder{
		tree:   tree,
		loaded: map[string]*kustomization{},
		built:  map[*kustomization]bool{},
		parsed: map[string]manifest.Set{},
	}
	found := map[string]*kustomization{}
	for _, file := range tree.Files {
		k := b.patching(file)
		if slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(file.Real)) && !tree.Claimed(file.Real) {
			k = b.load(filepath.Dir(file.Real))
		}
		if k != nil {
			found[k.folder] = k
		}
	}
	if len(found) == 0 {
		return manifest.Set{}
	}
	defer silence()()
	used := map[*kustomization]bool{}
	for _, k := range found {
		for _, part := range k.withBases() {
			part.claim(tree)
			used[part] = used[part] || part != k
		}
	}
	// A base is checked through its overlays, which may supply what it lacks.
	for _, folder := range slices.Sorted(maps.Keys(found)) {
		k := found[folder]
		leadsBack := func(base *kustomization) bool { return slices.Contains(base.withBases(), k) }
		if !used[k] || slices.ContainsFunc(k.bases, leadsBack) {
			b.build(k)
		}
	}
	return b.set
}

// patching returns the kustomization, beside a file or one folder up, that has it as a patch. It
// finds one that the paths leave out, as when a commit hook names the changed files.
func (b *builder) patching(file manifest.File) *kustomization {
	folder := filepath.Dir(file.Real)
	for _, near := range []string{folder, filepath.Dir(folder)} {
		if k := b.load(near); file.Path != "-" && k != nil && slices.Contains(k.patchFiles, file.Real) {
			return k
		}
	}
	return nil
}

func (b *builder) build(k *kustomization) {
	if b.built[k] {
		return
	}
	b.built[k] = true
	parts := k.withBases()
	incomplete := false
	for _, part := range parts {
		if part.err != nil {
			incomplete = true
			b.set.Omit("%s is not built: %s.", part.name, reason(part.err))
		}
		b.set.Problems = append(b.set.Problems, part.problems...)
		if len(part.leftOut) > 0 {
			incomplete = true
			b.set.Omit("%s is checked in part, without %s.", part.name, part.describeLeftOut())
		}
	}
	if k.spec.Kind == types.ComponentKind {
		b.buildParts(k)
		return
	}
	output, err := guarded(func() (resmap.ResMap, error) {
		options := krusty.MakeDefaultOptions()
		// The tree is the limit instead, as Flux too lets a kustomization read above its folder.
		options.LoadRestrictions = types.LoadRestrictionsNone
		return krusty.MakeKustomizer(options).Run(offlineFiles{filesys.MakeFsOnDisk(), b.tree, parts}, k.folder)
	})
	if err != nil {
		if !incomplete {
			cause := strings.ReplaceAll(err.Error(), k.folder, b.tree.Name(k.folder))
			b.set.Omit("%s is checked without its patches, as it does not build: %s.", k.name, reason(errors.New(cause)))
		}
		b.buildParts(k)
		return
	}
	for _, built := range output.Resources() {
		// Definitions are often most of the text, and no check reads them.
		if built.GetKind() != "CustomResourceDefinition" {
			b.add(built, k, parts)
		}
	}
}

// buildParts checks what a kustomization lists, where it cannot be built as a whole.
func (b *builder) buildParts(k *kustomization) {
	for _, file := range k.resourceFiles {
		b.set.Add(b.parse(file))
	}
	for _, base := range k.bases {
		b.build(base)
	}
}

func (b *builder) parse(file string) manifest.Set {
	set, parsed := b.parsed[file]
	if !parsed {
		text, _ := b.tree.ReadFile(file) // The kustomization's note tells of a file that cannot be read.
		set = b.tree.Parse(b.tree.Name(file), string(text))
		b.parsed[file] = set
	}
	return set
}

// checkedState are the kinds of state that can have findings, and so need their lines.
var checkedState = []string{"ConfigMap", "Namespace", "Service"}

func (b *builder) add(built *resource.Resource, k *kustomization, parts []*kustomization) {
	file := k.name
	var sources []*manifest.Object
	if origin, err := built.GetOrigin(); err == nil && origin != nil && origin.Path != "" {
		path := filepath.Join(k.folder, origin.Path)
		file = b.tree.Name(path)
		if kind := built.GetKind(); b.tree.Matters("kind: "+kind) || slices.Contains(checkedState, kind) {
			sources = b.parse(path).Objects
		}
	}
	text, err := built.MarshalJSON()
	if err != nil {
		b.set.Omit("%s holds an object that cannot be read: %s.", file, reason(err))
		return
	}
	set := b.tree.Parse(file, string(text))
	for _, object := range set.Objects {
		object.Build = k.folder
		object.Origins = originsOf(object, sources, parts)
	}
	b.set.Add(set)
}

// offlineFiles gives kustomize the tree alone, with kustomizations that name nothing remote.
type offlineFiles struct {
	filesys.FileSystem
	tree  *manifest.Tree
	parts []*kustomization
}

func (f offlineFiles) ReadFile(path string) ([]byte, error) {
	if !slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
		return f.tree.ReadFile(path)
	}
	for _, k := range f.parts {
		if k.file == path {
			return k.offline, k.err
		}
	}
	return nil, fs.ErrNotExist
}
