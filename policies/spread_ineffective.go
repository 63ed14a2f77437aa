package policies

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/locality"
)

var spreadIneffective = Check{
	ID:      "spread-ineffective",
	Default: Warn,
	Summary: "A workload's own constraint does not spread it: the selector misses its pods or counts another " +
		"workload's, a hard one counts old revisions, or its nodes lack the key or are in one zone.",
	onWorkload: checkSpreadIneffective,
}

func checkSpreadIneffective(s *workloadSubject) (found findings) {
	for i, constraint := range s.object.Constraints {
		if s.missesOwnPods(constraint) {
			found.add(Fault{Subject: constraint.TopologyKey}, constraintPath(i, ".labelSelector"),
				"does not match this %s's pods, so they are not spread. Copy spec.selector here.", s.object.Kind.Name)
		}
	}
	for i := range s.own {
		c := &s.own[i]
		if more := checkOwnConstraint(s, c); len(more) > 0 && !s.hasOnePod() && !s.missesOwnPods(c.Constraint) {
			found = append(found, more...)
		}
	}
	return found
}

// checkOwnConstraint returns only the gravest fault, as the rest matter once that is mended.
func checkOwnConstraint(s *workloadSubject, c *ownConstraint) (found findings) {
	fault := func(cause string) Fault { return Fault{Subject: c.TopologyKey, With: cause} }
	revision := s.object.Kind.RevisionLabel
	byRevision := countsBy(c.JSON, revision)
	switch {
	case c.keyMissing() && c.hard():
		// spread-unschedulable reports it.
	case c.keyMissing():
		found.add(fault("key"), constraintPath(c.index, ".topologyKey"),
			"no node that the pods can use has the label %s, so they are not spread. Correct the key, or label the nodes.",
			quote(c.TopologyKey))
	case !c.hard() && c.nodes != nil && c.nodes.Unlabelled > 0:
		found.add(fault("unlabelled"), constraintPath(c.index, ".topologyKey"),
			"the label %s is missing from %d of the nodes that the pods can use, so the scheduler shuns those "+
				"and gathers the pods on the rest. Label every node.", quote(c.TopologyKey), c.nodes.Unlabelled)
	case s.confinedToOneZone(c):
		found.add(fault("zone"), constraintPath(c.index, ""),
			"spreads nothing, because the nodes that the pods can use are all in one zone. Add such nodes in another.")
	case byRevision:
		// It counts the pods of one ReplicaSet, whatever its selector.
	case s.countsOthers(c):
		found.add(fault("shared"), constraintPath(c.index, ".labelSelector"),
			"also counts another workload's pods, so this one's can gather in one place. Copy spec.selector here.")
	case c.hard() && s.surges():
		found.add(fault("revisions"), constraintPath(c.index, ""),
			"counts old pods during a rollout, so the new ones can end up uneven. Add matchLabelKeys: [%s].", revision)
	}
	return found
}

// confinedToOneZone leaves out a soft constraint in a cluster that has just one zone: a chart
// brings those by default, and they promise nothing.
func (s *workloadSubject) confinedToOneZone(c *ownConstraint) bool {
	if c.TopologyKey != locality.ZoneLabel && c.TopologyKey != locality.LegacyZoneLabel {
		return false
	}
	// Karpenter launches nodes in other zones for a constraint.
	if c.nodes == nil || len(c.nodes.Usable) != 1 || c.nodes.Karpenter || c.get("minDomains").Int() > 1 {
		return false
	}
	if !c.hard() {
		return len(s.evaluator.state.Domains(workload.NodeFilter{}, c.TopologyKey).Usable) > 1
	}
	// With an empty domain beside it, spread-unschedulable has more to say.
	_, policy := s.emptyDomain(c)
	return policy == ""
}

// surges reports whether a rollout runs new pods beside old ones and then removes the old in any
// order. A StatefulSet replaces each pod in its place.
func (s *workloadSubject) surges() bool {
	return s.object.Kind != workload.StatefulSet && gjson.Get(s.object.JSON, "spec.strategy.type").Str != "Recreate"
}

// versionLabels tell apart the workloads of one service, which are rightly spread together.
var versionLabels = []string{"version", "app.kubernetes.io/version", "service.istio.io/canonical-revision", "track"}

// countsOthers reports whether the constraint's selector matches pods of an unrelated workload.
func (s *workloadSubject) countsOthers(c *ownConstraint) bool {
	if s.usesOwnSelector(c.Constraint) {
		return false
	}
	typed := c.Typed()
	counted, err := metav1.LabelSelectorAsSelector(typed.LabelSelector)
	if err != nil || typed.LabelSelector == nil || len(typed.MatchLabelKeys) > 0 {
		return false
	}
	var in jsonread.Reader
	related := labels.Set(in.StringMap(s.object.Selector.Get("matchLabels")))
	maps.DeleteFunc(related, func(key, _ string) bool { return slices.Contains(versionLabels, key) })
	own := labels.SelectorFromValidatedSet(related)
	for _, sibling := range s.options.Siblings {
		// Files can hold one workload several times, once for each overlay.
		if sibling.Name == s.object.Name || !mayHaveLabels(sibling, typed.LabelSelector.MatchLabels) {
			continue
		}
		if podLabels := labels.Set(sibling.PodLabels()); counted.Matches(podLabels) && !own.Matches(podLabels) {
			return true
		}
	}
	state, namespace := s.evaluator.state, s.object.Namespace
	requirements, _ := own.Requirements()
	return !state.Stale() &&
		!maps.Equal(state.ReadyPods(namespace, counted), state.ReadyPods(namespace, counted.Add(requirements...)))
}

// mayHaveLabels rules most workloads out without parsing their labels, as each is compared with all the others.
func mayHaveLabels(w *workload.Workload, wanted map[string]string) bool {
	_, _, pod := w.Metadata()
	for _, value := range wanted {
		if !strings.Contains(pod.Raw, value) {
			return false
		}
	}
	return true
}

// countsBy reports whether a constraint names a label, in matchLabelKeys or in its selector.
func countsBy(constraint, label string) bool {
	const named = `[matchLabelKeys,labelSelector.matchLabels.@keys,labelSelector.matchExpressions.#.key]|@flatten`
	labels := gjson.Get(constraint, named).Array()
	return slices.ContainsFunc(labels, func(key gjson.Result) bool { return key.Str == label })
}
