package balancing_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

var whole = locality.Scope{}

func (s site) awaitFailover() {
	s.Helper()
	s.eventually(func() error {
		rule := s.stored()
		if strings.Contains(rule.SpecJSON, "distribute") || !strings.Contains(rule.SpecJSON, "failoverPriority") {
			return fmt.Errorf("want failoverPriority and no weights: %s", rule.SpecJSON)
		}
		return nil
	})
}

func TestWeightsFollowThePods(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.setPods("", inZones(4, 4, 4))
	s.apply(balanced(plainSpec))
	s.awaitFailover()

	s.setPods("", inZones(1, 4, 4))
	s.awaitBalanced(whole, inZones(1, 4, 4), 78.0)
	s.awaitEvent("Balanced", "A zone lost endpoints. Wrote weights: 78.0% of traffic stays local")
	s.awaitMetric("zonewarden_balancer_local_ratio", map[string]string{}, 0.78)
	s.awaitMetric("zonewarden_balancer_hottest_load", map[string]string{}, 1.2)
	s.awaitMetric("zonewarden_balancer_demand_source", map[string]string{"source": "cpu"}, 1)

	s.setPods("", inZones(0, 4, 1))
	s.awaitBalanced(whole, inZones(0, 4, 1), 56.5)
	s.setPods("", inZones(0, 0, 0))
	s.awaitFailover()
	s.setPods("", inZones(4, 1, 4))
	s.awaitBalanced(whole, inZones(4, 1, 4), 78.0)
	s.setPods("", inZones(4, 4, 4))
	s.awaitFailover()
}

func TestEachSubsetAndPortGetsWeightsForItsOwnPods(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.setPods("stable", inZones(1, 4, 4))
	s.setPods("canary", inZones(1, 0, 0))
	s.apply(balanced(fullSpec))
	for _, port := range []uint32{0, 8080} {
		s.awaitBalanced(locality.Scope{Port: port}, inZones(2, 4, 4), 89.0)
		s.awaitBalanced(locality.Scope{Subset: "stable", Port: port}, inZones(1, 4, 4), 78.0)
		s.awaitBalanced(locality.Scope{Subset: "canary", Port: port}, inZones(1, 0, 0), 33.3)
	}
}

func TestASubsetOfOtherPodsGetsWeightsAgain(t *testing.T) {
	t.Parallel()
	s := newBalancedSite(t, func(s site) { s.apply(balanced(fullSpec)) })
	s.setPods("next", inZones(1, 4, 4))
	s.awaitBalanced(whole, inZones(3, 8, 8), 83.3)
	s.apply(balanced(strings.Replace(fullSpec, `"version":"stable"`, `"version":"next"`, 1)))
	s.awaitBalanced(stable, inZones(1, 4, 4), 78.0)
	// The balancer took the subset for a new one, and did not wait to see whether it was noise.
	s.awaitEvent("Balanced", `A zone was over its limit. Wrote weights for subset "stable"`)
}

func TestDrainAndCapAnnotations(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.setPods("", inZones(4, 4, 4))
	s.apply(balanced(plainSpec))
	s.awaitFailover()
	s.kubectl("annotate", "destinationrule", "web", "zonewarden.io/drain=eu/a")
	s.eventually(func() error {
		if got := traffic(s.stored(), whole, inZones(4, 4, 4)); got.Received[0] > 0 || got.Failed > 0 {
			return fmt.Errorf("the drained zone gets %v", got.Received)
		}
		return nil
	})
	s.awaitEvent("Drained", "Drained: eu/a.")
	s.awaitMetric("zonewarden_balancer_drained", map[string]string{"zone": "eu/a"}, 1)
	// A drained zone is better than none.
	s.setPods("", inZones(4, 0, 0))
	s.awaitBalanced(whole, inZones(4, 0, 0), 33.3)
	s.awaitEvent("DrainIgnored", "All endpoints of the service are in drained zones")

	s.setPods("", inZones(1, 4, 4))
	s.kubectl("annotate", "destinationrule", "web", "zonewarden.io/drain-", "zonewarden.io/max-overload-percent=200")
	s.awaitFailover()
	s.awaitMetric("zonewarden_balancer_drained", map[string]string{}, 0)
}

func TestCallersSetTheDemand(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.setPods("", inZones(1, 4, 4))
	s.apply(manifest(`"name":"web","labels":{"zonewarden.io/balance":"enabled"},"annotations":{"zonewarden.io/callers":"app=shop"}`, plainSpec))
	s.awaitEvent("DemandFallback", "Demand comes from the zones' allocatable CPU")
	s.awaitBalanced(whole, inZones(1, 4, 4), 78.0)

	// Callers that are spread like the pods need no weights.
	must(t, cluster.SetWorkload(t.Context(), controlplane.Workload{Namespace: s.namespace, Name: "shop", Pods: inZones(1, 4, 4)}))
	s.awaitMetric("zonewarden_balancer_demand_source", map[string]string{"source": "callers"}, 1)
	s.awaitFailover()
}

func TestEntriesCountByWeight(t *testing.T) {
	t.Parallel()
	entry := `{"apiVersion":"networking.istio.io/v1","kind":"ServiceEntry","metadata":{"name":"web"},"spec":{
		"hosts":["web.example.test"],"exportTo":["."],"resolution":"STATIC","ports":[{"number":80,"name":"http"}],%s}}`
	workload := `{"address":"192.0.2.%d","locality":%q,"weight":%d,"labels":{"app":"vm"}}`
	workloads := []string{fmt.Sprintf(workload, 1, "eu/a", 1), fmt.Sprintf(workload, 2, "eu/b", 4), fmt.Sprintf(workload, 3, "eu/c", 4)}
	rule := balanced(strings.Replace(plainSpec, `"web"`, `"web.example.test"`, 1))

	inline := newSite(t)
	inline.apply(fmt.Sprintf(entry, `"endpoints":[`+strings.Join(workloads, ",")+`]`) + rule)
	inline.awaitBalanced(whole, inZones(1, 4, 4), 78.0)

	selected := newSite(t)
	for i, spec := range workloads {
		selected.apply(fmt.Sprintf(`{"apiVersion":"networking.istio.io/v1","kind":"WorkloadEntry","metadata":{"name":"vm-%d"},"spec":%s}`, i, spec))
	}
	selected.apply(fmt.Sprintf(entry, `"workloadSelector":{"labels":{"app":"vm"}}`) + rule)
	selected.awaitBalanced(whole, inZones(1, 4, 4), 78.0)
	selected.kubectl("delete", "workloadentry", "vm-0")
	selected.awaitBalanced(whole, inZones(0, 4, 4), 66.7)
}
