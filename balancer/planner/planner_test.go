package planner_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/balancer/health"
	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/eligibility"
	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/policies"
)

const host = "web.example.test"

// world is a service and its rule. Callers are even over the zones of eu.
type world struct {
	// pods are keyed by locality. A version may follow, as in "eu/a v2".
	pods map[string]int
	// The annotations are the insides of YAML flow mappings.
	onRule, onService string
	subsets           string
	mesh              string
	otherClusters     bool
	health            health.State
	request           planner.Request
}

var lopsided = map[string]int{"eu/a": 1, "eu/b": 4, "eu/c": 4}

func (w world) plan(t *testing.T) planner.Result {
	t.Helper()
	var endpoints []string
	for _, key := range slices.Sorted(maps.Keys(w.pods)) {
		at, version, _ := strings.Cut(key, " ")
		for range w.pods[key] {
			endpoints = append(endpoints, fmt.Sprintf("{address: 192.0.2.%d, locality: %q, labels: {version: %q}}", len(endpoints)+1, at, version))
		}
	}
	file := filepath.Join(t.TempDir(), "world.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, `
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: web, namespace: shop, annotations: {%s}}
spec: {hosts: [%s], resolution: STATIC, ports: [{number: 80, name: http}], endpoints: [%s]}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: web, namespace: shop, annotations: {zonewarden.io/health: %q, %s}}
spec: {host: %[2]s, trafficPolicy: {outlierDetection: {maxEjectionPercent: 100}}, subsets: [%[6]s]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: istio, namespace: istio-system}
data: {mesh: %q}
`, w.onService, host, strings.Join(endpoints, ", "), w.health.Annotation(), w.onRule, w.subsets, "{"+w.mesh+"}"), 0o600); err != nil {
		t.Fatal(err)
	}
	view := cluster.New(cluster.Options{})
	if _, err := snapshot.Take(t.Context(), view, snapshot.Sources{Paths: []string{file}}); err != nil {
		t.Fatal(err)
	}
	if w.otherClusters {
		view.SetOtherClusters("the test says so")
	}
	request := w.request
	request.Host, request.Rule = host, view.Rule(cluster.Key{Namespace: "shop", Name: "web"})
	for _, zone := range []string{"eu/a", "eu/b", "eu/c"} {
		request.Callers = append(request.Callers, locality.Caller{Locality: locality.Parse(zone), Demand: 1})
	}
	p := planner.Planner{View: view, Config: planner.DefaultConfig()}
	result := p.Plan(request)
	if alone := p.Blocked(request); fmt.Sprint(alone) != fmt.Sprint(result.Blocked) {
		t.Errorf("Blocked says %v, and Plan %v", alone, result.Blocked)
	}
	for _, scope := range result.Scopes {
		checkAsIfWritten(t, scope.Best.Rows)
	}
	return result
}

// checkAsIfWritten fails on rows that we would deny from a user, as istiod would reject or misread them.
func checkAsIfWritten(t *testing.T, rows []locality.Row) {
	t.Helper()
	if len(rows) == 0 {
		return
	}
	var list []string
	for _, row := range rows {
		list = append(list, string(row.AppendJSON(nil)))
	}
	rule, err := weights.ReadStripped(`{"metadata": {"namespace": "shop", "name": "web"}, "spec": {"host": "web",
		"trafficPolicy": {"loadBalancer": {"localityLbSetting": {"distribute": [` + strings.Join(list, ",") + `]}}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	evaluator := policies.NewEvaluator(policies.DefaultConfig(), cluster.New(cluster.Options{}))
	for _, finding := range evaluator.DestinationRule(rule, nil, policies.Options{}) {
		if finding.Severity == policies.Deny {
			t.Errorf("%s: %v", spell(rows), finding)
		}
	}
}

// spell writes rows as "eu/a>eu/a:40,eu/b:60 *>*:100".
func spell(rows []locality.Row) string {
	var lines []string
	for _, row := range rows {
		var to []string
		for _, weight := range row.SortedWeights() {
			to = append(to, fmt.Sprintf("%s:%d", weight.To, weight.Percent))
		}
		lines = append(lines, string(row.From)+">"+strings.Join(to, ","))
	}
	return strings.ReplaceAll(strings.Join(lines, " "), "/*", "")
}

func TestRows(t *testing.T) {
	const plain = "eu/a>eu/a:38,eu/b:31,eu/c:31 eu/b>eu/a:1,eu/b:98,eu/c:1 eu/c>eu/a:1,eu/b:1,eu/c:98 *>*:100"
	const offA = "eu/a>eu/b:50,eu/c:50 eu/b>eu/b:99,eu/c:1 eu/c>eu/b:1,eu/c:99 *>*:100"
	even := map[string]int{"eu/a": 4, "eu/b": 4, "eu/c": 4}
	sick := health.State{Shift: &health.Shift{Zone: locality.Parse("eu/b"), Percent: 3, Cause: health.Errors}}
	for name, test := range map[string]struct {
		world
		// want is for the last scope.
		want string
	}{
		"even pods need none":                  {world{pods: even}, ""},
		"a standby region with no pod is moot": {world{pods: lopsided, onRule: "zonewarden.io/standby: us"}, plain},
		"other clusters may be given up":       {world{pods: lopsided, otherClusters: true, onService: "zonewarden.io/standby: none"}, plain},
		"the rule's standby wins": {
			world{pods: lopsided, otherClusters: true, onRule: "zonewarden.io/standby: none", onService: "zonewarden.io/standby: us"}, plain,
		},
		"a drained remote region is no standby": {
			world{pods: lopsided, otherClusters: true, onRule: "zonewarden.io/standby: us, zonewarden.io/drain: us/*"},
			strings.Replace(plain, "*>*", "us>eu/b:1,us:99 *>*", 1),
		},
		"a remote region stays reachable, and keeps its callers": {
			world{pods: lopsided, otherClusters: true, onService: "zonewarden.io/standby: us"},
			"eu/a>eu/a:37,eu/b:31,eu/c:31,us:1 eu/b>eu/a:1,eu/b:97,eu/c:1,us:1 eu/c>eu/a:1,eu/b:1,eu/c:97,us:1 us>eu/b:1,us:99 *>*:100",
		},
		"a subset's rows reach the zones of the whole service": {
			world{pods: map[string]int{"eu/a v2": 1, "eu/b v2": 4, "eu/c v1": 4}, subsets: "{name: canary, labels: {version: v2}}"},
			"eu/a>eu/a:69,eu/b:30,eu/c:1 eu/b>eu/a:1,eu/b:98,eu/c:1 eu/c>eu/a:1,eu/b:98,eu/c:1 *>*:100",
		},
		"another cluster may have its pods where we have only callers": {
			world{pods: map[string]int{"eu/a": 1, "eu/b": 4}, otherClusters: true, onRule: "zonewarden.io/standby: none"},
			"eu/a>eu/a:69,eu/b:30,eu/c:1 eu/b>eu/a:1,eu/b:98,eu/c:1 eu/c>eu/a:1,eu/b:98,eu/c:1 *>*:100",
		},
		"a drain that is only supposed": {world{pods: even, request: planner.Request{Drain: []destinationrule.Drained{"a"}}}, offA},
		"a pod with no region does not cancel a drain": {
			world{pods: map[string]int{"eu/a": 4, "eu/b": 4, "eu/c": 4, "": 1}, onRule: "zonewarden.io/drain: eu/a"}, offA,
		},
		"a sick zone keeps a probe": {
			world{pods: even, health: sick}, "eu/a>eu/a:98,eu/b:1,eu/c:1 eu/b>eu/a:50,eu/b:1,eu/c:49 eu/c>eu/a:1,eu/b:1,eu/c:98 *>*:100",
		},
		"a drain comes before a shift": {world{pods: even, health: sick, onRule: "zonewarden.io/drain: eu/a"}, offA},
		"most of the capacity is not left": {
			world{pods: map[string]int{"eu/a": 1, "eu/b": 3, "eu/c": 1}, health: sick, onRule: `zonewarden.io/max-overload-percent: "100"`}, "",
		},
		"health may take the weights out": {world{pods: lopsided, health: health.State{Failover: true}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			result := test.plan(t)
			if result.Blocked != nil {
				t.Fatal(result.Blocked)
			}
			if got := spell(result.Scopes[len(result.Scopes)-1].Best.Rows); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestReasons(t *testing.T) {
	manyZones := map[string]int{}
	for i := range 60 {
		manyZones[fmt.Sprint("europe-west-1/europe-west-1-zone-", i)] = 1
	}
	var manySubsets []string
	for i := range 120 {
		manySubsets = append(manySubsets, fmt.Sprintf("{name: s%d, labels: {version: v%[1]d}}", i))
	}
	const meshFailover = "localityLbSetting: {failover: [{from: eu, to: us}]}"
	for name, test := range map[string]struct {
		world
		want planner.Reason
	}{
		"other clusters":       {world{pods: lopsided, otherClusters: true}, planner.MultiCluster},
		"a cluster-local host": {world{pods: lopsided, otherClusters: true, mesh: "serviceSettings: [{settings: {clusterLocal: true}, hosts: [" + host + "]}]"}, ""},
		"a zone as standby":    {world{pods: lopsided, onService: "zonewarden.io/standby: us/a"}, planner.Invalid},
		"a pod with no region": {world{pods: map[string]int{"eu/a": 4, "": 1}}, planner.NoRegion},
		"a drain that would leave most pods idle": {
			world{pods: map[string]int{"eu/a": 4, "eu/b": 1, "": 8}, onRule: "zonewarden.io/drain: eu/a"}, planner.NoRegion,
		},
		"too many rows":                  {world{pods: manyZones, subsets: strings.Join(manySubsets, ",")}, eligibility.TooLarge},
		"the mesh's failover, own label": {world{pods: lopsided, mesh: meshFailover}, ""},
		"the mesh's failover, inherited": {world{pods: lopsided, mesh: meshFailover, request: planner.Request{Inherited: true}}, eligibility.OtherLocality},
	} {
		t.Run(name, func(t *testing.T) {
			result := test.plan(t)
			var got planner.Reason
			if result.Blocked != nil {
				got = result.Blocked.Reason
			}
			if got != test.want || (got == "") != (len(result.Scopes) > 0) {
				t.Errorf("got %v with %d scopes, want %q", result.Blocked, len(result.Scopes), test.want)
			}
		})
	}
}

func TestWhatIfLooksPastTheMeshsSettings(t *testing.T) {
	request := planner.Request{Inherited: true, WhatIf: true}
	result := world{pods: lopsided, mesh: "localityLbSetting: {failover: [{from: eu, to: us}]}", request: request}.plan(t)
	if result.Blocked == nil || len(result.Scopes) != 1 {
		t.Errorf("got %v with %d scopes, want a reason and one scope", result.Blocked, len(result.Scopes))
	}
}

func TestADrainedRuleThatIsRestoredElsewhereHasAHost(t *testing.T) {
	scope := world{pods: lopsided, onRule: "zonewarden.io/drain: eu/a"}.plan(t).Scopes[0]
	routing := scope.Routing(scope.Best.Rows)
	for _, zone := range []string{"eu/d", "us/a"} {
		at := locality.Parse(zone)
		if got := routing.Shares(&locality.Caller{Locality: at}, []locality.Endpoints{{Locality: at, Ready: 1}}); got[0] != 1 {
			t.Errorf("in %s, the only pod gets %v", zone, got)
		}
	}
}
