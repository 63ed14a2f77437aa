package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/internal/jsonread"
)

// kustomization is one kustomization.yaml, with all that would leave the tree taken out. kustomize
// itself has no switch against fetching a URL or cloning a repository.
type kustomization struct {
	tree *manifest.Tree
	// folder and file are real paths, and name is the file as the user would spell it.
	folder, file, name string
	spec               types.Kustomization
	// offline is what kustomize gets to read, unless err says that the file does not parse.
	offline []byte
	err     error

	// bases include components.
	bases                     []*kustomization
	resourceFiles, patchFiles []string
	patches                   []patch
	leftOut                   []string
	problems                  []manifest.Problem
}

// load returns nil for a folder that has no kustomization, or that is outside the tree.
func (b *builder) load(folder string) *kustomization {
	if k, tried := b.loaded[folder]; tried {
		return k
	}
	b.loaded[folder] = nil
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		file := filepath.Join(folder, name)
		text, err := b.tree.ReadFile(file)
		// Flux's resource of the same name is often saved under it.
		if err != nil || strings.Contains(string(text), "apiVersion: kustomize.toolkit.fluxcd.io") {
			continue
		}
		k := &kustomization{tree: b.tree, folder: folder, file: file, name: b.tree.Name(file)}
		b.loaded[folder] = k
		k.spec, k.err = parseKustomization(text)
		if k.err != nil {
			return k
		}
		k.readPatches(manifest.Fragment(manifest.Position{File: k.name, Line: 1}, string(text)))
		k.spec.FixKustomization()
		k.spec.Resources = k.keepLocal(k.spec.Resources, b)
		k.spec.Components = k.keepLocal(k.spec.Components, b)
		k.dropPlugins()
		k.dropURLs()
		k.spec.BuildMetadata = []string{types.OriginAnnotations}
		k.offline, k.err = json.Marshal(k.spec)
		return k
	}
	return nil
}

// parseKustomization also takes patches that are bare paths, which kustomize did until version 5.
func parseKustomization(text []byte) (spec types.Kustomization, err error) {
	converted, err := yaml.YAMLToJSON(text)
	if patches := gjson.GetBytes(converted, "patches"); patches.Get("0").Type == gjson.String {
		converted, _ = sjson.DeleteBytes(converted, "patches")
		converted, err = sjson.SetRawBytes(converted, "patchesStrategicMerge", []byte(patches.Raw))
	}
	if err == nil {
		err = yaml.Unmarshal(converted, &spec)
	}
	return spec, err
}

// withBases returns the kustomizations that go into this one, in the order in which they apply.
func (k *kustomization) withBases() (all []*kustomization) {
	seen := map[*kustomization]bool{}
	var visit func(*kustomization)
	visit = func(next *kustomization) {
		if !seen[next] {
			seen[next] = true
			for _, base := range next.bases {
				visit(base)
			}
			all = append(all, next)
		}
	}
	visit(k)
	return all
}

func (k *kustomization) claim(tree *manifest.Tree) {
	for _, file := range slices.Concat(k.resourceFiles, k.patchFiles, []string{k.file}) {
		tree.Claim(file)
	}
}

func (k *kustomization) leaveOut(entry, why string) {
	k.leftOut = append(k.leftOut, fmt.Sprintf("%s (%s)", jsonread.Quote(entry), why))
}

func (k *kustomization) describeLeftOut() string {
	if len(k.leftOut) == 1 {
		return k.leftOut[0]
	}
	return fmt.Sprintf("%s and %d more", k.leftOut[0], len(k.leftOut)-1)
}

// keepLocal spells each entry with ./ in front, so that none can be taken for a repository.
func (k *kustomization) keepLocal(entries []string, b *builder) (kept []string) {
	for _, entry := range entries {
		path := filepath.Join(k.folder, entry)
		resolved, err := k.tree.Resolve(path)
		if err != nil {
			k.leaveOut(entry, whyAbsent(entry, err))
			continue
		}
		if info, err := os.Stat(resolved); err == nil && !info.IsDir() {
			k.resourceFiles = append(k.resourceFiles, path)
		} else if base := b.load(resolved); base != nil {
			k.bases = append(k.bases, base)
		} else {
			k.leaveOut(entry, "holds no kustomization")
			continue
		}
		kept = append(kept, "./"+entry)
	}
	return kept
}

func whyAbsent(entry string, err error) string {
	switch {
	case strings.Contains(entry, ":") || strings.HasPrefix(entry, "github.com/"):
		return "remote"
	case errors.Is(err, manifest.ErrOutside):
		return "outside the tree"
	default:
		return "missing"
	}
}

var holdsURL = regexp.MustCompile(`(?i)["=]https?:`)

// dropPlugins keeps only kustomize's built-in transformers.
func (k *kustomization) dropPlugins() {
	for _, chart := range k.spec.HelmCharts {
		k.leaveOut(chart.Name, "in helmCharts")
	}
	for _, generator := range k.spec.Generators {
		k.leaveOut(generator, "a generator")
	}
	k.spec.HelmCharts, k.spec.HelmGlobals, k.spec.Generators, k.spec.Validators = nil, nil, nil, nil

	transformers := k.spec.Transformers
	k.spec.Transformers = nil
	for _, entry := range transformers {
		text := entry
		if content, err := k.tree.ReadFile(filepath.Join(k.folder, entry)); err == nil {
			text = string(content)
		}
		objects := k.tree.Parse(k.name, text).Objects
		if len(objects) == 0 || slices.ContainsFunc(objects, isPluginOrRemote) {
			k.leaveOut(entry, "a plugin, a folder or remote")
			continue
		}
		// What kustomize gets is the very text that was inspected.
		for _, object := range objects {
			k.spec.Transformers = append(k.spec.Transformers, object.CanonicalJSON())
			for _, path := range gjson.Get(object.JSON, "[path,paths].@flatten").Array() {
				k.readPatch(types.Patch{Path: path.Str}, manifest.Position{})
			}
		}
	}
}

func isPluginOrRemote(config *manifest.Object) bool {
	return config.APIVersion != konfig.BuiltinPluginApiVersion || holdsURL.MatchString(config.CanonicalJSON())
}

// dropURLs turns each URL that kustomize would download into the path of a file that is not there.
//
//nolint:staticcheck // Repositories still use the deprecated fields.
func (k *kustomization) dropURLs() {
	local := func(path *string) {
		if holdsURL.MatchString(`"`+*path) && !strings.Contains(*path, "\n") {
			k.leaveOut(*path, "remote")
			*path = "./remote"
		}
	}
	spec := &k.spec
	for _, patches := range [][]types.Patch{spec.Patches, spec.PatchesJson6902} {
		for i := range patches {
			local(&patches[i].Path)
		}
	}
	for i := range spec.PatchesStrategicMerge {
		local((*string)(&spec.PatchesStrategicMerge[i]))
	}
	for i := range spec.Replacements {
		local(&spec.Replacements[i].Path)
	}
	for _, paths := range [][]string{spec.Crds, spec.Configurations} {
		for i := range paths {
			local(&paths[i])
		}
	}
	if path, set := spec.OpenAPI["path"]; set {
		local(&path)
		spec.OpenAPI["path"] = path
	}
	// A generator's files are often kept out of git, and a Secret's are none of our business.
	for i := range spec.ConfigMapGenerator {
		sources := &spec.ConfigMapGenerator[i].KvPairSources
		sources.FileSources = slices.DeleteFunc(sources.FileSources, k.isAbsent)
		sources.EnvSources = slices.DeleteFunc(sources.EnvSources, k.isAbsent)
	}
	for i := range spec.SecretGenerator {
		sources := &spec.SecretGenerator[i].KvPairSources
		sources.FileSources, sources.EnvSources = nil, nil
	}
}

// isAbsent takes a generator's "path" or "key=path".
func (k *kustomization) isAbsent(source string) bool {
	_, err := k.tree.Resolve(filepath.Join(k.folder, source[strings.Index(source, "=")+1:]))
	return err != nil || strings.Contains(source, ":")
}
