package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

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

type identity struct {
	kind cluster.Kind
	key  cluster.Key
}

// stateObject is an object that the checks read but do not check.
type stateObject struct {
	identity
	source *manifest.Object
}

// reading is what one object turned out to be.
type reading struct {
	rule     Rule
	workload Workload
	state    stateObject
	problems []manifest.Problem
}

// classify keeps the objects to be checked, and returns the state. Of two objects with one name the
// later counts, as it would if both were applied.
func (s *Snapshot) classify(objects []*manifest.Object, namespace string) []stateObject {
	var state []stateObject
	positions := map[identity]int{}
	readings := parallel.Map(objects, func(object *manifest.Object) reading { return readObject(object, namespace) })
	for _, read := range readings {
		s.Problems = append(s.Problems, read.problems...)
		switch at, repeated := positions[read.state.identity]; {
		case read.rule.Rule != nil:
			s.Rules = append(s.Rules, read.rule)
		case read.workload.Workload != nil:
			s.Workloads = append(s.Workloads, read.workload)
		case repeated:
			state[at] = read.state
		case read.state.source != nil:
			positions[read.state.identity] = len(state)
			state = append(state, read.state)
		}
	}
	return state
}

func readObject(object *manifest.Object, namespace string) reading {
	namespace = cmp.Or(object.Namespace, namespace)
	workloadKind := workload.KindOf(object.APIVersion, object.Kind)
	switch kind, held := cluster.KindOf(object.APIVersion, object.Kind); {
	case held && kind == cluster.DestinationRules:
		return readRule(object, namespace)
	case held:
		if !kind.Namespaced() {
			namespace = ""
		}
		key := cluster.Key{Namespace: namespace, Name: object.Name}
		return reading{state: stateObject{identity{kind, key}, object}}
	case workloadKind != nil:
		read, err := workloadKind.Read(object.JSON)
		if err != nil {
			return reading{problems: []manifest.Problem{problemOf(object, err)}}
		}
		read.Namespace = namespace
		return reading{workload: Workload{read, object}}
	default:
		return reading{problems: misnamed(object)}
	}
}

// maxMistyped bounds the problems of one rule, as placing each parses the document again.
const maxMistyped = 10

func readRule(object *manifest.Object, namespace string) (read reading) {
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
		rule.Namespace = namespace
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

func (s *Snapshot) putState(state []stateObject) {
	errs := parallel.Map(state, func(object stateObject) error {
		return s.View.PutJSON(object.kind, object.key, []byte(object.source.JSON))
	})
	for i, object := range state {
		if errs[i] != nil {
			s.Problems = append(s.Problems, problemOf(object.source, errs[i]))
		} else if object.kind == cluster.Services {
			// Files that hold one Service of a namespace are taken to hold them all.
			s.View.SetListed(cluster.Services, object.key.Namespace)
		}
	}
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
