package mesh

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	networking "istio.io/api/networking/v1alpha3"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/precedence"
	"github.com/zonewarden/zonewarden/policies"
	"github.com/zonewarden/zonewarden/test/mesh/istiod"
	"github.com/zonewarden/zonewarden/test/mesh/random"
	"github.com/zonewarden/zonewarden/test/routes"
)

// fingerprints holds a connection limit for each trafficPolicy, which shows in the clusters that it wins.
type fingerprints map[policyKey]uint32

type policyKey struct {
	rule   cluster.Key
	subset string
}

func fingerprint(all worlds) fingerprints {
	limits := fingerprints{}
	for _, world := range all {
		for _, object := range slices.Concat(world.Rules[:]...) {
			rule, _ := object.(*istiov1.DestinationRule)
			key := cluster.Key{Namespace: rule.Namespace, Name: rule.Name}
			limits.set(policyKey{key, ""}, rule.Spec.TrafficPolicy)
			for _, subset := range rule.Spec.Subsets {
				limits.set(policyKey{key, subset.Name}, subset.TrafficPolicy)
			}
		}
	}
	return limits
}

func (f fingerprints) set(key policyKey, policy *networking.TrafficPolicy) {
	if policy == nil {
		return
	}
	f[key] = uint32(1000 + len(f))
	policy.ConnectionPool = &networking.ConnectionPoolSettings{Tcp: &networking.ConnectionPoolSettings_TCPSettings{MaxConnections: int32(f[key])}}
	for _, entry := range policy.PortLevelSettings {
		entry.ConnectionPool = policy.ConnectionPool
	}
}

// onlyForOthers reports whether a rule leaves out its own namespace. It is then not told what wins
// in the others. In the root namespace, "." counts only when it stands alone.
func onlyForOthers(rule *destinationrule.Rule) bool {
	return precedence.Audience(rule) != rule.Namespace || rule.Namespace == istiod.Namespace && len(rule.Spec.ExportTo) > 1
}

// testShadowedRule wants a finding exactly where a rule's own callers get another rule's policy, or none.
func (m *mesh) testShadowedRule(t *testing.T, limits fingerprints) {
	view := m.view(t)
	verdicts := map[bool]int{}
	asked := map[string]map[string]*istiod.Upstream{}
	for _, rule := range view.Rules() {
		if !rule.ConcernsLocality() || strings.HasPrefix(rule.Spec.Host, "*") || onlyForOthers(rule) {
			continue
		}
		caller := routes.Caller{Namespace: rule.Namespace, Labels: rule.Spec.Selector}
		id := fmt.Sprint(caller)
		if asked[id] == nil {
			var err error
			asked[id], err = m.istiod.Upstreams(t.Context(), caller)
			must(t, err)
		}
		findings := slices.DeleteFunc(judge(view, rule), func(f policies.Finding) bool { return f.Check != "shadowed-rule" })
		for _, subset := range append([]locality.Subset{{Policy: rule.Spec.Policy}}, rule.Spec.Subsets...) {
			limit, marked := limits[policyKey{cluster.KeyOf(rule), subset.Name}]
			if !marked {
				continue
			}
			name := routes.ClusterName(view.Expand(rule.Spec.Host, rule.Namespace), locality.Scope{Subset: subset.Name, Port: random.Ports[0]})
			upstream := asked[id][name]
			wins := upstream != nil && upstream.Cluster.GetCircuitBreakers().GetThresholds()[0].GetMaxConnections().GetValue() == limit
			found := slices.ContainsFunc(findings, func(f policies.Finding) bool {
				return f.Path == "spec.host" || f.Path == subset.Policy.Place.String()
			})
			if found == wins {
				t.Errorf("%s: wins %s in istiod: %t, but the findings are %v for %s", cluster.KeyOf(rule), name, wins, findings, rule.SpecJSON)
			}
			verdicts[found]++
		}
	}
	wantBothVerdicts(t, verdicts)
}
