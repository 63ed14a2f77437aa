package explain

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// noteOtherScopes points to the subsets and ports that this answer does not speak for.
func (q *explainer) noteOtherScopes() {
	const named = 6
	var others []string
	for _, other := range q.traffic.Routes {
		if !other.Unused && !other.Routing.SameAs(&q.route.Routing) {
			others = append(others, other.Scope.String())
		}
	}
	if len(others) > named {
		others = append(others[:named], "others")
	}
	if len(others) > 0 {
		q.note("Routed differently: %s. See --subset and --port.", strings.Join(others, ", "))
	}
}

// noteAssumptions says where the figures rest on more than is known.
func (q *explainer) noteAssumptions(endpoints []locality.Endpoints) {
	routing := &q.route.Routing
	all := q.traffic.Service.Endpoints(q.Scope.Port, nil)
	if len(all) == 0 {
		q.note("No endpoint of the service is known. Files need its Pods or EndpointSlices, and their Nodes.")
	}
	if len(q.route.Labels) > 0 && slices.ContainsFunc(all, func(e locality.Endpoints) bool { return e.Labels == nil }) {
		q.note("Some endpoints' pods are unknown, so they count for no subset.")
	}
	noRegion := func(e locality.Endpoints) bool { return e.Locality.Region == "" }
	if routing.Mode != locality.Even && !q.traffic.Service.Podless && slices.ContainsFunc(endpoints, noRegion) {
		q.note(`Some endpoints have no region: their nodes are unknown, or lack the label %s. Only "*" matches them.`,
			locality.RegionLabel)
	}
	if q.traffic.Service.Resolution == cluster.DNS {
		q.note("The entry resolves by DNS. Each endpoint counts as one healthy address; " +
			"one whose name has several weighs more.")
	}
	if len(routing.Setting.Priority) > 0 && q.view.SplitDNSHost(q.answer.Host, q.Caller.Namespace) != "" {
		q.note("failoverPriority on a DNS entry with several localities crashes istiod. " +
			"See `zonewarden rules dns-failover-priority`.")
	}
	if routing.Mode == locality.ZoneAware {
		q.note("Zone-aware routing needs the caller's own pods, taken to be spread as demand is, " +
			"and self-discovery turned on in its proxy.")
	}
	q.notePriority(routing.Setting.Priority)
	if q.route.Balancer().Warmup && routing.Mode != locality.Even {
		q.note("warmup shifts calls only within a locality, so a pod that is alone in its zone gets its full load at once.")
	}
	if q.route.Balancer().ConsistentHash {
		q.note("With consistentHash, the shares hold only over many keys.")
	}
}

func (q *explainer) notePriority(priority []string) {
	entries := lastValues(priority)
	if len(entries) < len(priority) {
		q.note("failoverPriority repeats a key, and Istio keeps only the last value of each.")
	}
	needsLabels := false
	var unknown []string
	for _, entry := range entries {
		key, _, _ := strings.Cut(entry, "=")
		switch {
		case locality.IsTopologyKey(key) || strings.HasPrefix(key, "zonewarden.io/"):
		case !q.traffic.Service.MayHaveLabel(key):
			unknown = append(unknown, key)
		case key == entry && key != locality.NetworkLabel && !locality.IsPodKey(key) && q.Caller.Labels[key] == "":
			needsLabels = true
		}
	}
	if len(unknown) > 0 {
		q.note("No endpoint has the label %s, which therefore orders nothing. Istio does not copy a node's labels to pods.",
			strings.Join(unknown, " or "))
	}
	if needsLabels {
		q.note("The order depends on labels of the caller that were not given, " +
			"and is shown for a caller without them. See --from-labels.")
	}
}
