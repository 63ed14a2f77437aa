package policies

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

var spreadUnschedulable = Check{
	ID:      "spread-unschedulable",
	Default: Warn,
	Summary: "A workload's own DoNotSchedule constraint leaves pods Pending: its nodes lack the key, " +
		"it counts a domain where the pods cannot run, or minDomains is out of reach.",
	NeedsCluster: true,
	onWorkload:   checkSpreadUnschedulable,
}

func checkSpreadUnschedulable(s *workloadSubject) (found findings) {
	for i := range s.own {
		c := &s.own[i]
		switch {
		case !c.hard() || c.nodes == nil:
		case c.keyMissing():
			found.add(Fault{Subject: c.TopologyKey, With: "key"}, constraintPath(c.index, ".topologyKey"),
				"no node that the pods can use has the label %s, so every pod stays Pending. "+
					"Correct the key, or label the nodes.", quote(c.TopologyKey))
		case len(c.nodes.Usable) > 0:
			found = append(found, checkEmptyDomains(s, c)...)
		}
	}
	return found
}

// checkEmptyDomains finds what holds the scheduler's minimum at 0, which lets each domain take only maxSkew pods.
func checkEmptyDomains(s *workloadSubject, c *ownConstraint) (found findings) {
	usable := len(c.nodes.Usable)
	empty, policy := s.emptyDomain(c)
	minDomains := int(c.get("minDomains").Int())
	if policy == "" && minDomains <= usable {
		return nil
	}
	room := usable * int(c.get("maxSkew").Int())
	replicas, _ := s.object.Replicas()
	if room < 1 || replicas <= room || s.missesOwnPods(c.Constraint) {
		return nil
	}
	if policy != "" {
		found.add(Fault{Subject: c.TopologyKey, With: policy}, constraintPath(c.index, ""),
			"counts %s, where the pods cannot run, as an empty domain, so %d of %d pods stay Pending. Set %s: Honor.",
			quote(empty), replicas-room, replicas, policy)
	} else if !c.nodes.Karpenter {
		// For Karpenter, minDomains is how one asks for a node in another zone.
		found.add(Fault{Subject: c.TopologyKey, With: "minDomains"}, constraintPath(c.index, ".minDomains"),
			"is %d, but the nodes that the pods can use make only %d, so %d of %d pods stay Pending. "+
				"Lower it, or add nodes in another domain.", minDomains, usable, replicas-room, replicas)
	}
	return found
}

// emptyDomain returns a domain that the constraint counts though no pod can run there, and the
// policy that lets it. Both are "" if there is none.
func (s *workloadSubject) emptyDomain(c *ownConstraint) (domain, policy string) {
	honorsTaints := c.HonorsTaints()
	if !honorsTaints {
		if domain, found := firstNotIn(c.nodes.Repelling, c.nodes.Usable); found {
			return domain, "nodeTaintsPolicy"
		}
	}
	if c.get("nodeAffinityPolicy").Str != string(corev1.NodeInclusionPolicyIgnore) {
		return "", ""
	}
	all := s.evaluator.state.Domains(s.object.NodeFilter().WithoutSelectors(), c.TopologyKey)
	domain, found := firstNotIn(all.Usable, c.nodes.Usable)
	if !found && !honorsTaints {
		domain, found = firstNotIn(all.Repelling, c.nodes.Usable)
	}
	if !found {
		return "", ""
	}
	return domain, "nodeAffinityPolicy"
}

// firstNotIn returns the least key of counted that usable lacks.
func firstNotIn(counted, usable map[string]int) (string, bool) {
	var missing []string
	for domain := range counted {
		if usable[domain] == 0 {
			missing = append(missing, domain)
		}
	}
	if len(missing) == 0 {
		return "", false
	}
	return slices.Min(missing), true
}
