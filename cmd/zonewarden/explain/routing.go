package explain

import (
	"errors"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/controllers/balancer"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/policies"
)

// describeRouting says which setting wins and what it does.
func (q *inquiry) describeRouting(routing *locality.Routing) {
	q.answer.Mode, q.answer.Source, q.answer.Distribute = routing.Mode, routing.Source, routing.Setting.Distribute
	defaults := q.view.Defaults(q.service)
	switch routing.Source {
	case locality.FromRule:
		q.answer.Setting = q.policy.BalancerFrom.Place.String() + ".loadBalancer." + settingName(q.policy.Balancer())
		q.answer.Reason = q.effect("the rule's", q.policy.Balancer(), routing)
		if defaults.Distribution != "" {
			q.note("The rule's setting wins over the Service's trafficDistribution.")
		}
	case locality.FromService:
		q.answer.Reason = "no rule has a locality setting here, so the Service's trafficDistribution " + string(defaults.Distribution) + " applies, which needs no outlierDetection"
	case locality.FromMesh:
		q.answer.Reason = q.effect("the mesh's", defaults.Mesh, routing)
		if routing.Mode == locality.Failover {
			q.answer.Setting = q.policy.OutlierFrom.Place.String() + ".outlierDetection"
		}
	}
	if nearest := q.policy.Nearest; nearest != nil && nearest.Scope.Port != 0 {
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

func (q *inquiry) effect(whose string, written locality.LoadBalancer, routing *locality.Routing) string {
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

func (q *inquiry) isBalanced() bool {
	rule := q.ruleOf(q.policy.BalancerFrom)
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
func (q *inquiry) noteOtherScopes(routing *locality.Routing) {
	const named = 6
	defaults := q.view.Defaults(q.service)
	var others []string
	for _, policy := range q.spec.Policies() {
		served := policy.Scope.Port == 0 && (q.policy.Scope.Port == 0 || len(q.service.Ports) != 1) || slices.Contains(q.service.Ports, policy.Scope.Port)
		if other := policy.Routing(defaults); served && !other.SameAs(routing) {
			others = append(others, policy.Scope.String())
		}
	}
	if len(others) > named {
		others = append(others[:named], "others")
	}
	if len(others) > 0 {
		q.note("Routed differently: %s. See --subset and --port.", strings.Join(others, ", "))
	}
}

func (q *inquiry) preview(callers []locality.Caller, endpoints []locality.Endpoints) (locality.Routing, error) {
	if q.service.Resolution != cluster.Static {
		return locality.Routing{}, errors.New("there is nothing to balance: the service resolves by DNS, so its endpoints cannot be counted")
	}
	rule, policy := q.owner(), q.policy
	if rule != nil {
		// The balancer starts from what the user wrote, not from its own last weights.
		if written, found := rule.Written.PolicyFor(q.Scope); found {
			policy = written
		}
		q.noteObstacle(*rule)
	} else {
		q.note("To get this, write a DestinationRule with outlierDetection and the balance label.")
	}
	if slices.ContainsFunc(endpoints, func(e locality.Endpoints) bool { return e.Ready > 0 && !e.Locality.Nameable() }) {
		return locality.Routing{}, errors.New("there is nothing to balance: some endpoints have no region or no zone, so no weight can name them")
	}
	routing := balancer.Preview(rule, &policy, endpoints, callers, q.MaxOverloadPercent)
	q.answer.Balanced, q.answer.Setting = true, ""
	q.answer.Mode, q.answer.Source, q.answer.Distribute = routing.Mode, routing.Source, routing.Setting.Distribute
	if q.answer.Reason = "the balancer would write these weights"; routing.Mode == locality.Failover {
		q.answer.Reason = "the balancer would write no weights, as Istio's failover keeps every pod within the cap"
	}
	return routing, nil
}

func (q *inquiry) noteObstacle(rule destinationrule.Rule) {
	rule.BalanceLabel = "enabled"
	if fault := policies.Unbalanceable(&rule); fault != "" {
		q.note("%s cannot be balanced as it stands. %s", nameOf(&rule), fault)
	}
}

// noteAssumptions says where the figures rest on more than is known.
func (q *inquiry) noteAssumptions(routing *locality.Routing, endpoints []locality.Endpoints) {
	noteIf := func(holds bool, text string) {
		if holds {
			q.note("%s", text)
		}
	}
	all := q.service.Endpoints(q.Scope.Port, nil)
	byLabel := func(key string) bool {
		return !locality.IsTopologyKey(key) && key != locality.NetworkLabel && !strings.Contains(key, "=") && !strings.HasPrefix(key, "zonewarden.io/") && q.Caller.Labels[key] == ""
	}
	noteIf(len(all) == 0, "No endpoint of the service is known. Files need its Pods or EndpointSlices, and their Nodes.")
	noteIf(len(q.policy.Labels) > 0 && slices.ContainsFunc(all, func(e locality.Endpoints) bool { return e.Labels == nil }),
		"Some endpoints' pods are unknown, so they count for no subset.")
	noteIf(routing.Mode != locality.Even && slices.ContainsFunc(endpoints, func(e locality.Endpoints) bool { return e.Locality.Region == "" }),
		"Some endpoints have no region: their nodes are unknown, or lack the label "+locality.RegionLabel+". Only \"*\" matches them.")
	noteIf(q.service.Resolution == cluster.DNS,
		"The entry resolves by DNS. Each endpoint counts as one healthy address; one whose name has several weighs more.")
	noteIf(len(routing.Setting.Priority) > 0 && q.view.SplitDNSHost(q.answer.Host, q.Caller.Namespace) != "",
		"failoverPriority on a DNS entry with several localities crashes istiod. See `zonewarden rules dns-failover-priority`.")
	noteIf(routing.Mode == locality.ZoneAware,
		"Zone-aware routing needs the caller's own pods, taken to be spread as demand is, and self-discovery turned on in its proxy.")
	noteIf(slices.ContainsFunc(routing.Setting.Priority, byLabel),
		"The order depends on labels of the caller that were not given, and is shown for a caller without them. See --from-labels.")
	noteIf(q.policy.Balancer().ConsistentHash, "With consistentHash, the shares hold only over many keys.")
}
