package snapshot

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/ruleschema"
	"github.com/zonewarden/zonewarden/istio/weights"
)

// Rule is a DestinationRule in a file, or the one that Flagger makes from a Canary in a file.
type Rule struct {
	*destinationrule.Rule
	Source *manifest.Object
}

// SourcePath returns the path of one of the rule's fields in its source. It is false for a field
// that Flagger fills in.
func (r Rule) SourcePath(path string) (string, bool) {
	if r.Source.Kind != canaryKind || strings.HasPrefix(path, "metadata.annotations") {
		return path, true
	}
	below, inPolicy := strings.CutPrefix(path, "spec.trafficPolicy")
	return canaryPolicy + below, inPolicy
}

const (
	canaryKind   = "Canary"
	canaryPolicy = "spec.service.trafficPolicy"
)

func isCanary(object *manifest.Object) bool {
	return object.Kind == canaryKind && strings.HasPrefix(object.APIVersion, "flagger.app/")
}

// primaryRule returns the rule that Flagger writes for a Canary's primary. The canary's is alike.
func primaryRule(canary string) string {
	name := cmp.Or(gjson.Get(canary, "spec.service.name").Str, gjson.Get(canary, "spec.targetRef.name").Str)
	quoted, _ := json.Marshal(name + "-primary") // A string always encodes.
	annotations := cmp.Or(gjson.Get(canary, "metadata.annotations").Raw, "null")
	return `{"metadata":{"annotations":` + annotations + `,"name":` + string(quoted) + `},` +
		`"spec":{"host":` + string(quoted) + `,"trafficPolicy":` + gjson.Get(canary, canaryPolicy).Raw + `}}`
}

// reading is a rule, its problems, or both.
type reading struct {
	rule     Rule
	problems []manifest.Problem
}

// maxMistyped bounds the problems of one rule, as placing each parses the document again.
const maxMistyped = 10

func readRule(object *manifest.Object) reading {
	read := reading{rule: Rule{Source: object}}
	text, written := object.CanonicalJSON(), object.AsWritten()
	if isCanary(object) {
		text, written = primaryRule(text), ""
	}
	differences := ruleschema.Compare(text)
	if len(differences.Templated) > 0 {
		path, _ := read.rule.SourcePath(differences.Templated[0])
		return reading{problems: []manifest.Problem{object.Unrendered(path)}}
	}
	for _, fault := range differences.Mistyped[:min(len(differences.Mistyped), maxMistyped)] {
		fault.Path, _ = read.rule.SourcePath(fault.Path)
		read.problems = append(read.problems, problemOf(object, fault))
	}
	rule, err := weights.ReadStripped(text)
	if err != nil {
		if len(read.problems) == 0 {
			read.problems = append(read.problems, problemOf(object, err))
		}
		return read
	}
	rule.Namespace = object.Namespace
	read.rule.Rule = rule
	for _, field := range differences.Unknown {
		rule.Unknown = append(rule.Unknown, destinationrule.UnknownField(field))
	}
	if len(read.problems) == 0 {
		read.problems = addInvalid(rule, object)
	}
	for _, path := range ruleschema.Compare(written).Repeated {
		const fix = "appears twice, and only the last one counts. Merge the two."
		rule.Repeated = append(rule.Repeated, destinationrule.UnknownField{Path: path, Fix: fix})
	}
	return read
}

// addInvalid returns a problem instead if a variable, as in a name, is what makes a value invalid.
func addInvalid(rule *destinationrule.Rule, source *manifest.Object) []manifest.Problem {
	for _, invalid := range ruleschema.Validate(rule.JSON, rule.Namespace) {
		if strings.Contains(invalid.Fix, "${") || strings.Contains(invalid.Fix, "{{") {
			return []manifest.Problem{source.Unrendered(invalid.Path)}
		}
		rule.Invalid = append(rule.Invalid, destinationrule.UnknownField(invalid))
	}
	return nil
}

func (s *Snapshot) putRules() {
	// Plain files go first, so that what a build's rule covers can be put back.
	slices.SortStableFunc(s.Rules, func(a, b Rule) int { return cmp.Compare(a.Source.Build, b.Source.Build) })
	s.covered = map[cluster.Key]*destinationrule.Rule{}
	for _, rule := range s.Rules {
		key := cluster.KeyOf(rule.Rule)
		stored := s.View.Rule(key)
		if _, recorded := s.covered[key]; rule.Source.Build != "" && !recorded {
			s.covered[key] = stored
		}
		// Applying a manifest keeps the age of the object, and with it its precedence.
		if stored != nil {
			rule.Created = cmp.Or(stored.Created, rule.Created)
		}
		s.View.PutRule(rule.Rule)
	}
}
