package mesh

import (
	"slices"
	"testing"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/policies"
	"github.com/zonewarden/zonewarden/test/mesh/random"
	"github.com/zonewarden/zonewarden/test/routes"
)

// testBlackHole wants a finding wherever calls from a node fail though an endpoint is ready, and
// none unless calls from some known locality do.
func (m *mesh) testBlackHole(t *testing.T, all worlds) {
	c := m.newComparison(t, all)
	verdicts := map[bool]int{}
	for _, world := range all {
		namespace := world.Namespaces[0].GetName()
		c.answers = nil
		for _, at := range random.Localities() {
			c.run(t, world.Hosts, routes.Caller{Namespace: namespace, Locality: at, Labels: map[string]string{locality.HostnameLabel: "elsewhere"}})
		}
		for _, host := range world.Hosts {
			rules := c.view.Resolve(host, cluster.Client{Namespace: namespace}).Rules
			if len(rules) != 1 || rules[0].Namespace != namespace || c.view.Expand(rules[0].Spec.Host, namespace) != host {
				continue
			}
			findings := judge(c.view, rules[0])
			for _, subset := range append([]locality.Subset{{}}, rules[0].Spec.Subsets...) {
				found := slices.ContainsFunc(findings, func(f policies.Finding) bool { return f.Check == "black-hole" && f.Fault.Scope.Subset == subset.Name })
				stranded := c.stranded(rules[0], host, subset)
				onNode := slices.ContainsFunc(stranded, func(at string) bool { return random.Nodes()[at] > 0 })
				if found && len(stranded) == 0 || !found && onNode {
					t.Errorf("%s, subset %q: finding %t, but istiod strands callers in %q under %s", host, subset.Name, found, stranded, rules[0].SpecJSON)
				}
				verdicts[found]++
			}
		}
	}
	wantBothVerdicts(t, verdicts)
}

// stranded lists the localities to which istiod gave no endpoint on a port that has a ready one.
func (c *comparison) stranded(rule *destinationrule.Rule, host string, subset locality.Subset) []string {
	var localities []string
	service := c.view.Service(host, rule.Namespace)
	for _, port := range service.Ports {
		if !slices.ContainsFunc(service.Endpoints(port, subset.Labels), func(e locality.Endpoints) bool { return e.Ready > 0 }) {
			continue
		}
		for _, answer := range c.answers {
			if answer.Host == host && len(answer.Table[routes.ClusterName(host, locality.Scope{Subset: subset.Name, Port: port})]) == 0 {
				localities = append(localities, answer.Caller.Locality)
			}
		}
	}
	return localities
}

func wantBothVerdicts(t *testing.T, verdicts map[bool]int) {
	t.Helper()
	t.Logf("%d cases with the finding, %d without", verdicts[true], verdicts[false])
	if min(verdicts[true], verdicts[false]) < 10 {
		t.Error("too few cases of one kind")
	}
}
