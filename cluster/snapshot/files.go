package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/parallel"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/ruleschema"
	"github.com/zonewarden/zonewarden/istio/weights"
)

// Rule is a DestinationRule in a file.
type Rule struct {
	*destinationrule.Rule
	Source *manifest.Object
}

// Workload is a workload in a file.
type Workload struct {
	*workload.Workload
	Source *manifest.Object
}

// stateKey names an object that the checks read but do not check.
type stateKey struct {
	kind cluster.Kind
	key  cluster.Key
}

// classify keeps the objects to be checked, and returns the state. Of two objects with one name the
// later counts, as it would if both were applied.
func (s *Snapshot) classify(objects []*manifest.Object, fallback string) map[stateKey]*manifest.Object {
	state := map[stateKey]*manifest.Object{}
	var rules []*manifest.Object
	for _, object := range objects {
		object.Namespace = cmp.Or(object.Namespace, fallback)
		workloadKind := workload.KindOf(object.APIVersion, object.Kind)
		switch kind, held := cluster.KindOf(object.APIVersion, object.Kind); {
		case kind == cluster.DestinationRules && held:
			rules = append(rules, object)
		case held:
			if !kind.Namespaced() {
				object.Namespace = ""
			}
			state[stateKey{kind, cluster.Key{Namespace: object.Namespace, Name: object.Name}}] = object
		case workloadKind != nil:
			s.addWorkload(workloadKind, object)
		case object.Kind == "Secret" && gjson.Get(object.JSON, `metadata.labels.istio/multiCluster`).Bool():
			s.View.SetOtherClusters("the files hold a Secret labelled istio/multiCluster")
		default:
			if problem := misnamed(object); problem != nil {
				s.Problems = append(s.Problems, *problem)
			}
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

func (s *Snapshot) addWorkload(kind *workload.Kind, object *manifest.Object) {
	read, err := kind.Read(object.JSON)
	if err != nil {
		s.Problems = append(s.Problems, problemOf(object, err))
		return
	}
	read.Namespace = object.Namespace
	s.Workloads = append(s.Workloads, Workload{read, object})
}

// reading is a rule, its problems, or both.
type reading struct {
	rule     Rule
	problems []manifest.Problem
}

// maxMistyped bounds the problems of one rule, as placing each parses the document again.
const maxMistyped = 10

func readRule(object *manifest.Object) (read reading) {
	text := object.CanonicalJSON()
	differences := ruleschema.Compare(text)
	if len(differences.Templated) > 0 {
		return reading{problems: []manifest.Problem{object.Unrendered(differences.Templated[0])}}
	}
	for _, fault := range differences.Mistyped[:min(len(differences.Mistyped), maxMistyped)] {
		read.problems = append(read.problems, problemOf(object, fault))
	}
	rule, err := weights.ReadStripped(text)
	if err == nil {
		rule.Namespace = object.Namespace
		read.rule = Rule{Rule: rule, Source: object}
		for _, field := range differences.Unknown {
			rule.Unknown = append(rule.Unknown, destinationrule.UnknownField(field))
		}
	} else if len(read.problems) == 0 {
		read.problems = append(read.problems, problemOf(object, err))
	}
	return read
}

func problemOf(object *manifest.Object, err error) manifest.Problem {
	path, message := "", fmt.Sprintf("%.500s", err)
	if fault, found := errors.AsType[*jsonread.TypeError](err); found {
		path = fault.Path
	} else if fault, found := errors.AsType[*json.UnmarshalTypeError](err); found {
		path = fault.Field
		message = fmt.Sprintf("%s must be of type %v, not %.50s", fault.Field, fault.Type, fault.Value)
	}
	return object.Problem(path, object.Kind+" "+jsonread.Quote(object.Name)+": "+message)
}

func (s *Snapshot) putState(state map[stateKey]*manifest.Object) {
	problems := parallel.Map(slices.Collect(maps.Keys(state)), func(id stateKey) []manifest.Problem {
		if err := s.View.PutJSON(id.kind, id.key, []byte(state[id].JSON)); err != nil {
			return []manifest.Problem{problemOf(state[id], err)}
		}
		if id.kind == cluster.Services {
			// Files that hold one Service of a namespace are taken to hold them all.
			s.View.SetListed(cluster.Services, id.key.Namespace)
		}
		return nil
	})
	s.Problems = append(s.Problems, slices.Concat(problems...)...)
}

func (s *Snapshot) putRules() {
	for _, rule := range s.Rules {
		// Applying a manifest keeps the age of the object, and with it its precedence.
		if stored := s.View.Rule(cluster.KeyOf(rule.Rule)); stored != nil {
			rule.Created = cmp.Or(stored.Created, rule.Created)
		}
		s.View.PutRule(rule.Rule)
	}
}
