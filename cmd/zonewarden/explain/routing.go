package explain

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// describeRouting says which setting wins and what it does.
func (q *explainer) describeRouting() {
	routing := &q.route.Routing
	q.answer.Mode, q.answer.Source, q.answer.Distribute = routing.Mode, routing.Source, routing.Setting.Distribute
	defaults := q.traffic.Defaults
	switch routing.Source {
	case locality.FromRule:
		q.answer.Setting = q.route.BalancerFrom.Place.String() + ".loadBalancer." + settingName(q.route.Balancer())
		q.answer.Reason = q.effect("the rule's", q.route.Balancer(), routing)
		if defaults.Distribution != "" {
			q.note("The rule's setting wins over the Service's trafficDistribution.")
		}
	case locality.FromService:
		q.answer.Reason = "no rule has a locality setting here, so the Service's trafficDistribution " +
			string(defaults.Distribution) + " applies, which needs no outlierDetection"
	case locality.FromMesh:
		q.answer.Reason = q.effect("the mesh's", defaults.Mesh, routing)
		if routing.Mode == locality.Failover {
			q.answer.Setting = q.route.OutlierFrom.Place.String() + ".outlierDetection"
		}
	}
	if nearest := q.route.Nearest; nearest != nil && nearest.Scope.Port != 0 {
		q.note("%v is a port entry, which inherits nothing.", nearest.Place)
	}
}

func settingName(balancer locality.LoadBalancer) string {
	switch {
	case balancer.Passthrough:
		return "simple"
	case balancer.ZoneAware != nil:
		return "zoneAwareLbSetting"
	default:
		return "localityLbSetting"
	}
}

func (q *explainer) effect(whose string, written locality.LoadBalancer, routing *locality.Routing) string {
	setting := whose + " " + settingName(written)
	switch {
	case routing.Mode == locality.Distribute && routing.Source == locality.FromRule && q.isBalanced():
		return "the balancer has written weights"
	case routing.Mode == locality.Failover && routing.Source == locality.FromRule && q.isBalanced():
		return "the balancer has left it to Istio's failover: " + order(&locality.Setting{})
	case routing.Mode == locality.Distribute:
		return setting + " has fixed weights, and nothing fails over beyond them"
	case routing.Mode == locality.ZoneAware:
		return setting + " keeps traffic in a zone as far as its share of the pods allows"
	case routing.Mode == locality.Failover && routing.Source == locality.FromMesh:
		return "outlierDetection alone turns on " + setting + ": " + order(&routing.Setting)
	case routing.Mode == locality.Failover:
		return setting + " has outlierDetection beside it: " + order(&routing.Setting)
	case written.ZoneAware != nil || written.Locality != nil && written.Locality.Off:
		return setting + " has enabled: false, so every pod gets the same share"
	case routing.Source == locality.FromMesh:
		return "no locality setting or outlierDetection applies, so every pod gets the same share"
	default:
		return setting + " has neither outlierDetection nor distribute, so it does nothing and every pod gets the same share"
	}
}

func (q *explainer) isBalanced() bool {
	rule := q.ruleOf(q.route.BalancerFrom)
	return rule != nil && rule.Spec != rule.Written
}

func order(setting *locality.Setting) string {
	switch {
	case len(setting.Priority) > 0:
		return "pods come first that match the caller on " + strings.Join(setting.Priority, ", then ")
	case len(setting.Failover) > 0:
		return "own zone first, then own region, then the region that failover names, then the rest"
	default:
		return "own zone first, then own region, then the rest"
	}
}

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
	if routing.Mode != locality.Even && slices.ContainsFunc(endpoints, noRegion) {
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
	if slices.ContainsFunc(routing.Setting.Priority, q.needsCallerLabel) {
		q.note("The order depends on labels of the caller that were not given, " +
			"and is shown for a caller without them. See --from-labels.")
	}
	if q.route.Balancer().ConsistentHash {
		q.note("With consistentHash, the shares hold only over many keys.")
	}
}

// needsCallerLabel reports whether a failoverPriority key compares a label that the question leaves out.
func (q *explainer) needsCallerLabel(key string) bool {
	known := locality.IsTopologyKey(key) || key == locality.NetworkLabel || q.Caller.Labels[key] != ""
	return !known && !strings.Contains(key, "=") && !strings.HasPrefix(key, "zonewarden.io/")
}
