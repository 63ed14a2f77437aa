package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"
)

// fixture is a view that remembers what was put into it.
type fixture struct {
	*View
	t       *testing.T
	put     map[Kind][]Key
	changed []string
}

func newFixture(t *testing.T, manifests ...string) *fixture {
	f := &fixture{View: New(Options{}), t: t, put: map[Kind][]Key{}}
	f.add(nodeIn("a", "4"), nodeIn("b", "8"), "{kind: Service, metadata: {name: web, namespace: shop}, spec: {selector: {app: web}, ports: [{name: http, port: 80}, {name: admin, port: 81}]}}")
	f.add(manifests...)
	f.Subscribe(func(host string) { f.changed = append(f.changed, host) })
	return f
}

func (f *fixture) add(manifests ...string) {
	f.t.Helper()
	for _, manifest := range manifests {
		text, err := yaml.YAMLToJSON([]byte(manifest))
		if err != nil {
			f.t.Fatal(err)
		}
		kind, key := Kind(gjson.GetBytes(text, "kind").Str), Key{Namespace: gjson.GetBytes(text, "metadata.namespace").Str, Name: gjson.GetBytes(text, "metadata.name").Str}
		if err := f.PutJSON(kind, key, text); err != nil {
			f.t.Fatal(err)
		}
		f.put[kind] = append(f.put[kind], key)
	}
}

const web = "web.shop.svc.cluster.local"

func (f *fixture) expect(port uint32, want string) {
	f.t.Helper()
	var got []string
	for _, group := range f.Service(web, "shop").Endpoints(port, nil) {
		got = append(got, fmt.Sprintf("%v:%d+%d", group.Locality, group.Ready, group.Unready))
	}
	if strings.Join(got, " ") != want {
		f.t.Errorf("got %q, want %q", got, want)
	}
}

func nodeIn(zone, cpu string, more ...string) string {
	return fmt.Sprintf("{kind: Node, metadata: {name: %s, labels: {topology.kubernetes.io/region: eu, topology.kubernetes.io/zone: %[1]s}}, status: {allocatable: {cpu: %q}, %s}}", zone, cpu, strings.Join(more, ""))
}

func sliceOf(name, ports string, endpoints ...string) string {
	return fmt.Sprintf("{kind: EndpointSlice, metadata: {name: %s, namespace: shop, labels: {kubernetes.io/service-name: web}}, ports: [%s], endpoints: [%s]}", name, ports, strings.Join(endpoints, ", "))
}

func podAt(name, zone, conditions string) string {
	return fmt.Sprintf("{addresses: [x], nodeName: %s, zone: %[1]s, targetRef: {kind: Pod, name: %s}, conditions: {%s}}", zone, name, conditions)
}

func TestEndpointsCountEachLivePodOnce(t *testing.T) {
	pods := []string{podAt("p1", "a", ""), podAt("p2", "a", "ready: false"), podAt("p3", "b", "ready: false, terminating: true"), podAt("p4", "b", "ready: true")}
	newFixture(t, sliceOf("v4", "", pods...), sliceOf("v6", "", pods...)).expect(0, "eu/a:1+1 eu/b:1+0")
}

func TestTheRosterChangesOnlyWithTheReadyPods(t *testing.T) {
	roster := func(pods ...string) uint64 {
		return newFixture(t, sliceOf("v4", "", pods...)).Service(web, "shop").Endpoints(0, nil)[0].Roster
	}
	p1, p2 := podAt("p1", "a", ""), podAt("p2", "a", "")
	if roster(p1, p2) != roster(p2, p1, podAt("p3", "a", "ready: false")) {
		t.Error("the order of the pods, or an unready one, changes the roster")
	}
	if roster(p1, p2) == roster(p1, podAt("p3", "a", "")) {
		t.Error("a replaced pod leaves the roster as it was")
	}
}

func TestAPortHasOnlyThePodsThatServeIt(t *testing.T) {
	f := newFixture(t, sliceOf("old", "{name: http}", podAt("p1", "a", "")), sliceOf("new", "{name: http}, {name: admin}", podAt("p2", "b", "")))
	f.expect(80, "eu/a:1+0 eu/b:1+0")
	f.expect(81, "eu/b:1+0")
}

func TestEndpointsFollowTheirPodsAndNodesInAnyOrder(t *testing.T) {
	f := newFixture(t, sliceOf("v4", "", podAt("p1", "a", ""), podAt("p2", "c", "")))
	f.expect(0, "/c:1+0 eu/a:1+0")
	f.add(nodeIn("c", "4"))
	f.expect(0, "eu/a:1+0 eu/c:1+0")
	f.Delete(Nodes, Key{Name: "c"})
	f.expect(0, "eu/a:1+0 eu/c:1+0")

	f.changed = nil
	f.add("{kind: Pod, metadata: {name: p1, namespace: shop, labels: {istio-locality: us.x}}}", "{kind: Pod, metadata: {name: other, namespace: shop}}")
	f.expect(0, "eu/c:1+0 us/x:1+0")
	if !slices.Equal(f.changed, []string{web}) {
		t.Errorf("got changes to %q", f.changed)
	}
}

func TestDemandLeavesOutNodesThatAreDown(t *testing.T) {
	f := newFixture(t, nodeIn("c", "2", "conditions: [{type: Ready, status: Unknown}]"))
	if got := fmt.Sprint(f.NodeCallers()); got != "[{eu/a map[] 4 map[]} {eu/b map[] 8 map[]} {eu/c map[] 0 map[]}]" {
		t.Errorf("got %s", got)
	}
}

func TestAServiceIsSeenOnlyWhereItIsExported(t *testing.T) {
	f := newFixture(t, "{kind: Service, metadata: {name: web, namespace: shop, annotations: {networking.istio.io/exportTo: '., friend'}}}")
	for client, want := range map[string]bool{"shop": true, "friend": true, "stranger": false} {
		if got := f.Service(web, client) != nil; got != want {
			t.Errorf("%s sees it: %v", client, got)
		}
	}
}

func TestDeletingEverythingLeavesNothing(t *testing.T) {
	f := newFixture(t, sliceOf("v4", "", podAt("p1", "a", "")), sliceOf("v6", "", podAt("p1", "a", "")),
		"{kind: Namespace, metadata: {name: shop}}",
		"{kind: Pod, metadata: {name: p1, namespace: shop, labels: {istio-locality: us.x}}}",
		"{kind: WorkloadEntry, metadata: {name: vm, namespace: shop}, spec: {locality: us/y}}",
		"{kind: ServiceEntry, metadata: {name: db, namespace: shop}, spec: {hosts: [db.test], resolution: DNS, endpoints: [{locality: a/b}, {locality: a/c}]}}",
		"{kind: DestinationRule, metadata: {name: web, namespace: shop, labels: {zonewarden.io/balance: enabled}}, spec: {host: web}}")
	ns := f.namespaces["shop"]
	for kind, keys := range f.put {
		for _, key := range keys {
			f.Delete(kind, key)
		}
	}
	left := []int{
		len(f.namespaces), len(f.entries), len(f.splitDNS), len(f.rules), len(f.rulesByHost), len(f.managed),
		len(f.nodes.totals), len(ns.backers), len(ns.podGroups), len(f.groupsByLabel), len(ns.declared),
	}
	if slices.Max(left) > 0 {
		t.Errorf("the indexes still hold %v", left)
	}
}
