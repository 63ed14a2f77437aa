package mesh

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	networking "istio.io/api/networking/v1alpha3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/test/mesh/istiod"
	"github.com/zonewarden/zonewarden/test/mesh/random"
	"github.com/zonewarden/zonewarden/test/routes"
)

// testRendering follows random rules from the user's spec through two plans.
func (m *mesh) testRendering(t *testing.T, all worlds) {
	source := random.New(0)
	clusters := 0
	for _, world := range all {
		trial := renderTrial{mesh: m, world: world, caller: world.Callers[0]}
		trial.caller.Locality = "kr/a"
		for i, host := range world.Hosts[1:] {
			trial.rules = append(trial.rules, read(t, random.Rule(trial.caller.Namespace, fmt.Sprint("rule-", i), source.BalanceableSpec(host))))
		}
		solve := func(rule *destinationrule.Rule) weights.Plan { return solveEachScope(source, rule) }
		written := trial.stage(t, "written", func(*destinationrule.Rule) weights.Plan { return nil })
		first, second := trial.stage(t, "first", solve), trial.stage(t, "second", solve)
		if len(written) != len(first) || len(first) != len(second) {
			t.Fatalf("the number of clusters goes %d, %d, %d", len(written), len(first), len(second))
		}
		for name, before := range written {
			if !bytes.Equal(first[name].Wire, second[name].Wire) {
				t.Errorf("%s changes between plans:\n%s", name, cmp.Diff(first[name].Cluster, second[name].Cluster, protocmp.Transform()))
			}
			weighted := protocmp.IgnoreFields(before.Cluster.GetCommonLbConfig(), "locality_weighted_lb_config")
			if diff := cmp.Diff(before.Cluster, first[name].Cluster, protocmp.Transform(), weighted); diff != "" {
				t.Errorf("weights change more of %s than how localities are weighed:\n%s", name, diff)
			}
		}
		clusters += len(written)
	}
	t.Logf("compared %d clusters", clusters)
}

// renderTrial has a rule for each of a world's hosts but the first, which marks the stage.
type renderTrial struct {
	mesh   *mesh
	world  *random.World
	caller routes.Caller
	rules  []*destinationrule.Rule
}

// stage stores every rule with a plan, checks that istiod routes by it, and returns the clusters.
func (r *renderTrial) stage(t *testing.T, name string, planFor func(*destinationrule.Rule) weights.Plan) map[string]*istiod.Upstream {
	t.Helper()
	for _, rule := range r.rules {
		plan := planFor(rule)
		rendered := weights.Apply(rule, plan)
		wantPlan(t, rendered, plan)
		r.mesh.store(t, rendered)
	}
	// istiod reads rules in the order in which they were written.
	markerHost := r.world.Hosts[0]
	marker := &networking.DestinationRule{Host: markerHost, Subsets: []*networking.Subset{{Name: name}}}
	r.mesh.store(t, read(t, random.Rule(r.caller.Namespace, "marker", marker)).JSON)
	r.mesh.newComparison(t, worlds{r.world}).run(t, r.world.Hosts, r.caller)

	upstreams, err := r.mesh.istiod.Upstreams(t.Context(), r.caller)
	must(t, err)
	for cluster := range upstreams {
		if strings.HasSuffix(cluster, "|"+markerHost) {
			delete(upstreams, cluster)
		}
	}
	return upstreams
}

func wantPlan(t *testing.T, ruleJSON string, plan weights.Plan) {
	t.Helper()
	rule, err := weights.ReadStripped(ruleJSON)
	must(t, err)
	for _, policy := range rule.Spec.Policies() {
		rows, planned := plan[policy.Scope]
		if !planned {
			written, _ := rule.Written.PolicyFor(policy.Scope)
			rows = plan[written.Scope]
		}
		if got := policy.Routing(locality.Defaults{}).Setting.Distribute; !locality.SameRows(got, rows) {
			t.Errorf("%s, %s: the rows are %v, want %v, for %s", cluster.KeyOf(rule), policy.Scope, got, rows, rule.WrittenJSON)
		}
	}
}

func (m *mesh) store(t *testing.T, objectJSON string) {
	t.Helper()
	var object unstructured.Unstructured
	must(t, json.Unmarshal([]byte(objectJSON), &object))
	must(t, m.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(&object), client.FieldOwner("test")))
}
