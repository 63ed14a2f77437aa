package policies

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/internal/spelling"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/policies/spread"
)

var unknownAnnotation = Check{
	ID:      "unknown-annotation",
	Default: Warn,
	Summary: "A zonewarden.io/ label or annotation is misspelt or in the wrong place, " +
		"or the callers annotation matches no pod.",
	anyRule:    true,
	onRule:     checkRuleKeys,
	onWorkload: checkWorkloadKeys,
	onState:    checkStateKeys,
}

// The places where our keys can stand.
const (
	inRule      = "a DestinationRule"
	inWorkload  = "a workload"
	inTemplate  = "a pod template"
	inService   = "a Service"
	inNamespace = "a Namespace"
)

// The two maps of an object's metadata.
const (
	asLabel      = "labels"
	asAnnotation = "annotations"
)

// keyUse says where a key has an effect.
type keyUse struct {
	as string
	in []string
}

var keyUses = map[string]keyUse{
	keys.Mode:               {asLabel, []string{inNamespace}},
	keys.Spread:             {asLabel, []string{inWorkload, inNamespace}},
	keys.Balance:            {asLabel, []string{inRule, inService, inNamespace}},
	keys.Ignore:             {asAnnotation, []string{inRule, inWorkload, inService}},
	keys.MaxOverloadPercent: {asAnnotation, []string{inRule}},
	keys.MaxRatePerEndpoint: {asAnnotation, []string{inRule}},
	keys.Callers:            {asAnnotation, []string{inRule}},
	keys.Drain:              {asAnnotation, []string{inRule}},
	keys.Standby:            {asAnnotation, []string{inRule, inService}},
}

// writtenByUs are never faulted, as other tools copy them about.
var writtenByUs = []string{keys.Injected, keys.Weights, keys.Released, keys.Health, keys.Generated}

func checkRuleKeys(s *ruleSubject) findings {
	return slices.Concat(
		checkKeys(s.object.OurLabels, asLabel, inRule),
		checkKeys(s.object.OurAnnotations, asAnnotation, inRule),
		checkCallers(s),
	)
}

func checkWorkloadKeys(s *workloadSubject) findings {
	labels, annotations, pod := s.object.Metadata()
	found := slices.Concat(
		checkKeys(ourKeys(labels.Raw), asLabel, inWorkload),
		checkKeys(ourKeys(annotations.Raw), asAnnotation, inWorkload),
	)
	if !strings.Contains(pod.Raw, keys.Name) {
		return found
	}
	// Charts often give the template the workload's own labels, which is harmless.
	notOnWorkload := func(as, own string) []string {
		copied := ourKeys(own)
		return slices.DeleteFunc(ourKeys(pod.Get(as).Raw), func(key string) bool { return slices.Contains(copied, key) })
	}
	return slices.Concat(found,
		checkKeys(notOnWorkload(asLabel, labels.Raw), asLabel, inTemplate),
		checkKeys(notOnWorkload(asAnnotation, annotations.Raw), asAnnotation, inTemplate),
	)
}

// maxOurKeys is several times the number of keys that there are.
const maxOurKeys = 64

// ourKeys returns the keys of a JSON map of strings that begin with our name. Searching the text
// spares admission the unescaping of kubectl's copy of the manifest.
func ourKeys(object string) []string {
	var found []string
	for len(found) < maxOurKeys {
		before, after, more := strings.Cut(object, `"`+keys.Name)
		if !more {
			break
		}
		rest, next, _ := strings.Cut(after, `"`)
		if !strings.HasSuffix(before, `\`) && strings.HasPrefix(strings.TrimSpace(next), ":") {
			found = append(found, gjson.Parse(`"`+keys.Name+rest+`"`).Str)
		}
		object = after
	}
	return found
}

// labelValues lists what the labels can be set to. Those of a rule and a workload have checks of their own.
var labelValues = map[string][]string{
	keys.Mode:    {string(Enforce), string(WarnOnly), string(Disabled)},
	keys.Spread:  {string(spread.Soft), string(spread.Strict), string(spread.Demand), string(spread.Disabled)},
	keys.Balance: {"enabled", "disabled"},
}

func checkStateKeys(s *stateSubject) findings {
	in := inService
	if s.kind == cluster.Namespaces {
		in = inNamespace
	}
	labels := slices.Sorted(maps.Keys(s.labels))
	found := slices.Concat(
		checkKeys(labels, asLabel, in),
		checkKeys(slices.Sorted(maps.Keys(s.annotations)), asAnnotation, in),
	)
	for _, key := range labels {
		allowed := labelValues[key]
		if allowed != nil && slices.Contains(keyUses[key].in, in) && !slices.Contains(allowed, s.labels[key]) {
			found.add(Fault{Subject: key, With: "value"}, keyPath(key, asLabel, in),
				"%s has no effect. Write %s.", quote(s.labels[key]), anyOf(allowed))
		}
	}
	if standby := s.annotations[keys.Standby]; standby != "" {
		if _, err := destinationrule.ParseStandby(standby); err != nil {
			found.add(Fault{Subject: keys.Standby, With: "value"}, annotationPath(keys.Standby),
				"%s does not parse, so no weights are written. Give %v.", quote(standby), err)
		}
	}
	return found
}

func checkKeys(written []string, as, in string) (found findings) {
	for _, key := range written {
		// A label such as "zonewarden-test" is someone's own.
		if !strings.HasPrefix(key, keys.Name+".") && !strings.HasPrefix(key, keys.Name+"/") {
			continue
		}
		use, known := keyUses[key]
		fault := Fault{Subject: key, With: as}
		switch {
		case slices.Contains(writtenByUs, key):
		case !known:
			found.add(fault, keyPath(key, as, in), "is not one of Zonewarden's keys, so it has no effect.%s", suggestKey(key))
		case use.as != as || !slices.Contains(use.in, in):
			found.add(fault, keyPath(key, as, in),
				"has no effect here. It belongs among the %s of %s.", use.as, anyOf(use.in))
		}
	}
	return found
}

// anyOf gives "a, b or c".
func anyOf(items []string) string {
	return strings.Replace(strings.Join(items, " or "), " or ", ", ", max(0, len(items)-2))
}

func keyPath(key, as, in string) string {
	path := "metadata." + as + "[" + quote(key) + "]"
	if in == inTemplate {
		return "spec.template." + path
	}
	return path
}

// suggestKey compares what follows the slash, since the prefix that all keys share makes any two look alike.
func suggestKey(key string) string {
	const prefix = keys.Name + ".io/"
	var names []string
	for _, known := range slices.Sorted(maps.Keys(keyUses)) {
		names = append(names, strings.TrimPrefix(known, prefix))
	}
	_, name, _ := strings.Cut(key, "/")
	near := spelling.Nearest(name, names)
	if near == "" {
		return ""
	}
	return " Did you mean " + quote(prefix+near) + "?"
}

// checkCallers waits for the service's own pods, which show that pods are known at all.
func checkCallers(s *ruleSubject) (found findings) {
	if s.object.Annotations.Callers == "" || s.service == nil || s.newForHost() || len(s.service.Selector) == 0 {
		return nil
	}
	own := labels.SelectorFromValidatedSet(s.service.Selector)
	if len(s.state.ReadyPods(s.service.Namespace, own)) == 0 {
		return nil
	}
	options, _ := s.object.Options()
	for _, callers := range options.CallerSelectors {
		// An answer to a tenant must not tell which pods other namespaces have.
		hidden := s.old != nil && callers.Namespace != s.object.Namespace
		// Files, and a user with narrow rights, may show no pod of a namespace at all.
		if hidden || len(s.state.ReadyPods(callers.Namespace, labels.Everything())) == 0 {
			continue
		}
		if len(s.state.ReadyPods(callers.Namespace, callers.Selector)) == 0 {
			found.add(Fault{Subject: callers.String(), With: keys.Callers}, annotationPath(keys.Callers),
				`%s matches no ready pod, so it adds nothing to demand. Correct it; for pods elsewhere, write "namespace:" first.`,
				quote(callers.String()))
		}
	}
	return found
}
