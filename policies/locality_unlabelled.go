package policies

import (
	"slices"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var localityUnlabelled = Check{
	ID:      "locality-unlabelled",
	Default: Warn,
	Summary: "A rule or its Service asks for locality, but the nodes, or some that run the " +
		"service's pods, have no zone.",
	NeedsCluster: true,
	onRule:       checkLocalityUnlabelled,
}

func checkLocalityUnlabelled(s *ruleSubject) (found findings) {
	if len(s.nodes) == 0 {
		return nil
	}
	for _, p := range s.active {
		if !s.askedFor(p) || !dependsOnZones(&p.Routing) {
			continue
		}
		// A setting that names regions may be meant for a cluster that has nothing finer.
		byRegion := len(p.Routing.Setting.Failover)+len(p.Routing.Setting.Distribute) > 0
		placed := func(at locality.Locality) bool { return hasZone(at) || byRegion && at.Region != "" }
		if !slices.ContainsFunc(s.localities, placed) {
			found.add(Fault{Subject: "all"}, s.localityPath(p),
				"no node has a zone, so locality does nothing. Label the nodes with %s and %s.",
				locality.RegionLabel, locality.ZoneLabel)
			return found
		}
		// The view cannot place a pod on a node that it has not seen, so some node must lack a zone too.
		unlabelled := slices.ContainsFunc(s.nodes, func(node locality.Caller) bool { return !placed(node.Locality) })
		stray := func(group locality.Endpoints) bool { return !placed(group.Locality) }
		if unlabelled && slices.ContainsFunc(p.endpoints, stray) {
			found.add(Fault{Subject: "some"}, s.localityPath(p),
				"some pods%s run on nodes that have no zone, so callers in a zone pass them over. "+
					"Label every node with %s and %s.", of(p.Scope), locality.RegionLabel, locality.ZoneLabel)
			return found
		}
	}
	return nil
}

// hasZone knows that AKS gives the zone "0" to nodes outside any zone.
func hasZone(at locality.Locality) bool {
	return at.Zone != "" && at.Zone != "0"
}

// dependsOnZones is false for a failover that ranks by other labels alone.
func dependsOnZones(routing *locality.Routing) bool {
	priority := routing.Setting.Priority
	return len(priority) == 0 || len(routing.Setting.Failover) > 0 || slices.Contains(priority, locality.ZoneLabel)
}
