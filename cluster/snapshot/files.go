package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/parallel"
	"github.com/zonewarden/zonewarden/internal/terminal"
)

// Workload is a workload in a file.
type Workload struct {
	*workload.Workload
	Source *manifest.Object
}

// State is an object in a file that describes the cluster, such as a Service.
type State struct {
	Kind   cluster.Kind
	Key    cluster.Key
	Source *manifest.Object
}

type stateKey struct {
	kind cluster.Kind
	key  cluster.Key
}

// Render turns charts and kustomizations into objects. The program sets it, in the builds that have it.
var Render = func(tree *manifest.Tree, _ string, _ []string) (set manifest.Set) {
	if slices.ContainsFunc(tree.Files, func(file manifest.File) bool {
		return slices.Contains([]string{"Chart.yaml", "kustomization.yaml"}, filepath.Base(file.Path))
	}) {
		set.Omit("This build, which is the image's, renders no charts or kustomizations. Use a released archive's.")
	}
	return set
}

// readFiles keeps the objects to be checked, and returns the state.
func (s *Snapshot) readFiles(sources Sources) map[stateKey]*manifest.Object {
	reader := manifest.Reader{
		Kinds:   []string{string(cluster.DestinationRules), canaryKind},
		Exclude: sources.Exclude,
		Render:  func(tree *manifest.Tree) manifest.Set { return Render(tree, sources.Namespace, sources.Values) },
	}
	for _, kind := range workload.Kinds {
		reader.Kinds = append(reader.Kinds, kind.Name)
	}
	files := reader.Read(sources.Paths, sources.Stdin)
	s.Problems, s.Notes, s.skipped, s.partial = files.Problems, files.Notes, files.Skipped, files.Partial
	return s.classify(files.Objects, sources.Namespace)
}

// deployers are the kinds by which GitOps tools and operators bring in Services that no file shows.
var deployers = []string{"HelmRelease", "Application", "ApplicationSet", canaryKind}

// classify takes the later of two state objects with one name, as applying both would.
func (s *Snapshot) classify(objects []*manifest.Object, fallback string) map[stateKey]*manifest.Object {
	state := map[stateKey]*manifest.Object{}
	var rules []*manifest.Object
	for _, object := range objects {
		object.Namespace = cmp.Or(object.Namespace, fallback)
		s.partial = s.partial || slices.Contains(deployers, object.Kind)
		workloadKind := workload.KindOf(object.APIVersion, object.Kind)
		switch kind, held := cluster.KindOf(object.APIVersion, object.Kind); {
		case (held || workloadKind != nil) && isPatch(object):
			s.Notes = append(s.Notes, "Skipped a patch in "+object.File()+", as no kustomization here applies it.")
		case kind == cluster.DestinationRules, isCanary(object) && gjson.Get(object.JSON, canaryPolicy).IsObject():
			rules = append(rules, object)
		case held:
			if !kind.Namespaced() {
				object.Namespace = ""
			}
			key := cluster.Key{Namespace: object.Namespace, Name: object.Name}
			state[stateKey{kind, key}] = object
			if object.Build != "" {
				s.state = append(s.state, State{kind, key, object})
			}
		case workloadKind != nil:
			s.addWorkload(workloadKind, object)
		default:
			s.noteOther(object)
		}
	}
	for _, read := range parallel.Map(rules, readRule) {
		s.Problems = append(s.Problems, read.problems...)
		if read.rule.Rule != nil {
			s.Rules = append(s.Rules, read.rule)
		}
	}
	return state
}

// isPatch knows a strategic merge patch by its directive. Within a string, the quotes are escaped.
func isPatch(object *manifest.Object) bool {
	return strings.Contains(object.JSON, `"$patch":`)
}

func (s *Snapshot) noteOther(object *manifest.Object) {
	if object.Kind == "Secret" && gjson.Get(object.JSON, `metadata.labels.istio/multiCluster`).Bool() {
		s.View.SetOtherClusters("the files hold a Secret labelled istio/multiCluster")
	}
	if problem := misnamed(object); problem != nil {
		s.Problems = append(s.Problems, *problem)
	}
}

func (s *Snapshot) addWorkload(kind *workload.Kind, object *manifest.Object) {
	read, err := kind.Read(object.JSON)
	if err != nil {
		s.Problems = append(s.Problems, problemOf(object, err))
		return
	}
	read.Namespace = object.Namespace
	s.Workloads = append(s.Workloads, Workload{read, object})
}

func problemOf(object *manifest.Object, err error) manifest.Problem {
	path, message := "", fmt.Sprintf("%.500s", err)
	if fault, found := errors.AsType[*jsonread.TypeError](err); found {
		path = fault.Path
	} else if fault, found := errors.AsType[*json.UnmarshalTypeError](err); found {
		path = fault.Field
		message = fmt.Sprintf("%s must be of type %v, not %.50s", fault.Field, fault.Type, fault.Value)
	}
	if problem, found := object.Unsubstituted(path); found && path != "" {
		return problem
	}
	return object.Problem(path, object.Kind+" "+jsonread.Quote(object.Name)+": "+message)
}

func (s *Snapshot) putState(state map[stateKey]*manifest.Object) {
	ids := slices.Collect(maps.Keys(state))
	errs := parallel.Map(ids, func(id stateKey) error { return s.View.PutJSON(id.kind, id.key, []byte(state[id].JSON)) })
	for i, id := range ids {
		object := state[id]
		definesHosts := id.kind == cluster.Services || id.kind == cluster.ServiceEntries
		templated := strings.ContainsAny(object.Name+object.Namespace, "${")
		s.partial = s.partial || definesHosts && (errs[i] != nil || templated)
		switch {
		case errs[i] == nil && object.Build == "":
			s.state = append(s.state, State{id.kind, id.key, object})
		case errs[i] == nil:
		case object.Named():
			s.Problems = append(s.Problems, problemOf(object, errs[i]))
		default:
			s.skipped = append(s.skipped, problemOf(object, errs[i]))
		}
	}
	for _, id := range ids {
		// Files that hold one Service of a namespace are taken to hold them all, if none can be missing.
		if id.kind == cluster.Services && !s.partial {
			s.View.SetListed(cluster.Services, id.key.Namespace)
		}
	}
}

func (s *Snapshot) noteSkipped() {
	skipped := manifest.Tidy(s.skipped)
	skipped = slices.CompactFunc(skipped, func(a, b manifest.Problem) bool { return a.File == b.File })
	if len(skipped) > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Skipped what cannot be read in %s with nothing to check, such as %s:%d.",
			terminal.Count(len(skipped), "file"), skipped[0].File, max(1, skipped[0].Line)))
	}
	s.Notes = slices.Compact(s.Notes)
}
