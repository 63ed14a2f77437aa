package explain

import (
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// describeRouting says which setting wins and what it does.
func (q *explainer) describeRouting() {
	routing := &q.route.Routing
	q.answer.Mode, q.answer.Source, q.answer.Distribute = routing.Mode, routing.Source, routing.Setting.Distribute
	defaults := q.traffic.Defaults
	if defaults.Ztunnel && routing.Source != locality.FromService {
		q.answer.Reason = "ztunnel reads no DestinationRule and none of the mesh's settings, so every pod gets the same share"
		return
	}
	switch routing.Source {
	case locality.FromRule:
		q.answer.Setting = q.route.BalancerFrom.Place.String() + ".loadBalancer." + settingName(q.route.Balancer())
		q.answer.Reason = q.effect("the rule's", q.route.Balancer(), routing)
		if defaults.Distribution != "" {
			q.note("The rule's setting wins over the Service's trafficDistribution.")
		}
	case locality.FromService:
		q.answer.Reason = "no rule's locality setting reaches this caller, so the Service's trafficDistribution " +
			string(defaults.Distribution) + " applies, which needs no outlierDetection"
	case locality.FromMesh:
		q.answer.Reason = q.effect("the mesh's", defaults.Mesh, routing)
		if routing.Mode == locality.Failover && q.route.OutlierFrom != nil {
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
	case routing.Mode == locality.Even:
		return q.whyEven(setting, written) + ". Every pod gets the same share"
	case routing.Mode == locality.Distribute && routing.Source == locality.FromRule && q.isBalanced():
		return "the balancer has written weights"
	case routing.Mode == locality.Failover && routing.Source == locality.FromRule && q.isBalanced():
		return "the balancer has left it to Istio's failover: " + order(&locality.Setting{})
	case routing.Mode == locality.Distribute:
		return setting + " has fixed weights, and nothing fails over beyond them"
	case routing.Mode == locality.ZoneAware:
		return setting + " keeps traffic in a zone as far as its share of the pods allows"
	case routing.Mode == locality.Failover && q.route.OutlierFrom == nil:
		return "the mesh's default outlierDetection turns on " + setting + ": " + order(&routing.Setting)
	case routing.Mode == locality.Failover && routing.Source == locality.FromMesh:
		return "outlierDetection alone turns on " + setting + ": " + order(&routing.Setting)
	default:
		return setting + " has outlierDetection beside it: " + order(&routing.Setting)
	}
}

func (q *explainer) whyEven(setting string, written locality.LoadBalancer) string {
	switch {
	case written.ZoneAware != nil || written.Locality != nil && written.Locality.Off:
		return setting + " has enabled: false"
	case q.route.OutlierFrom != nil:
		return "this Istio applies no failoverPriority to a DNS entry"
	case q.route.Routing.Source == locality.FromMesh:
		return "no locality setting or outlierDetection applies"
	default:
		return setting + " has neither outlierDetection nor distribute, so it does nothing"
	}
}

func (q *explainer) isBalanced() bool {
	rule := q.ruleOf(q.route.BalancerFrom)
	return rule != nil && rule.Spec != rule.Written
}

func order(setting *locality.Setting) string {
	switch {
	case len(setting.Priority) > 0:
		return "pods come first that match the caller on " + strings.Join(lastValues(setting.Priority), ", then ")
	case len(setting.Failover) > 0:
		return "own zone first, then own region, then the region that failover names, then the rest"
	default:
		return "own zone first, then own region, then the rest"
	}
}

// lastValues gives each key of a failoverPriority once. Istio keeps the last value that a key is given.
func lastValues(priority []string) []string {
	var keys []string
	entries := map[string]string{}
	for _, entry := range priority {
		key, _, hasValue := strings.Cut(entry, "=")
		if entries[key] == "" {
			keys = append(keys, key)
		}
		if hasValue || entries[key] == "" {
			entries[key] = entry
		}
	}
	for i, key := range keys {
		keys[i] = entries[key]
	}
	return keys
}
