package demand

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

const webHost = "web.shop.svc.cluster.local"

type world struct {
	testing.TB
	*cluster.View
}

// newWorld has nodes 6/3/1, and the Service shop/web with a pod in zone a.
func newWorld(tb testing.TB) world {
	w := world{tb, cluster.New(cluster.Options{})}
	for i, zone := range "aaaaaabbbc" {
		name := fmt.Sprintf("%c-%d", zone, i)
		if strings.IndexRune("aaaaaabbbc", zone) == i {
			name = string(zone)
		}
		w.put("v1", "Node", "/"+name, fmt.Sprintf("{topology.kubernetes.io/region: eu, topology.kubernetes.io/zone: %c}", zone), "{}")
	}
	w.put("v1", "Service", "shop/web", "{}", "{selector: {app: web}}")
	w.pods("shop/web", "{app: web}", "istio-proxy", "a")
	return w
}

func keyOf(name string) cluster.Key {
	namespace, name, _ := strings.Cut(name, "/")
	return cluster.Key{Namespace: namespace, Name: name}
}

func (w world) put(apiVersion, kindName, name, labels, spec string) {
	w.Helper()
	object, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{metadata: {labels: %s}, spec: %s}", labels, spec))
	if kind, held := cluster.KindOf(apiVersion, kindName); held && err == nil {
		err = w.PutJSON(kind, keyOf(name), object)
	}
	if err != nil {
		w.Fatal(err)
	}
}

// pods adds one on the node of each letter of zones.
func (w world) pods(name, labels, container, zones string) {
	for i, zone := range zones {
		w.put("v1", "Pod", fmt.Sprint(name, "-", i), labels, fmt.Sprintf("{nodeName: %c, containers: [{name: %s}]}", zone, container))
	}
}

func (w world) virtualService(name, spec string) {
	w.put("networking.istio.io/v1", "VirtualService", name, "{}", spec)
}

func (w world) route(kind, name, spec string) {
	w.put("gateway.networking.k8s.io/v1", kind, name, "{}", spec)
}

// withGateways has even mesh pods, an Istio gateway in zone b and a Gateway API one in zone c.
func (w world) withGateways() {
	w.pods("shop/cart", "{app: cart}", "istio-proxy", "aabc")
	w.pods("istio-system/ingress", "{istio: ingress}", "istio-proxy", "b")
	w.put("networking.istio.io/v1", "Gateway", "edge/public", "{}", "{selector: {istio: ingress}}")
	w.pods("edge/api", "{gateway.networking.k8s.io/gateway-name: api}", "istio-proxy", "c")
}

func (w world) demand(callers string) string {
	options, _ := (&destinationrule.Rule{Namespace: "shop", Annotations: destinationrule.Annotations{Callers: callers}}).Options()
	found := Of(w.View, Input{Host: webHost, Service: w.Service(webHost, "shop"), Options: options})
	words := []string{string(found.Source), string(found.Source.Basis())}
	for _, caller := range found.Callers {
		words = append(words, fmt.Sprint(caller.Demand))
	}
	return strings.Join(words, " ")
}

func TestNodesCountOnlyWhileNoOtherPodOfTheMeshIsKnown(t *testing.T) {
	w := newWorld(t)
	w.pods("shop/batch", "{app: batch}", "app", "ccc")
	if got := w.demand(""); got != "cpu guess 6 3 1" {
		t.Error(got)
	}
	w.pods("shop/cart", "{app: cart}", "istio-proxy", "aaaabbbbcccc")
	if got := w.demand(""); got != "mesh guess 4 4 4" {
		t.Error(got)
	}
}

func TestCallersAreTakenFromTheCluster(t *testing.T) {
	const (
		mesh      = "mesh guess 2 2 2"
		istio     = "gateways declared 0 1 0"
		api       = "gateways declared 0 0 1"
		toWeb     = "route: [{destination: {host: web}}]"
		behindAPI = "{parentRefs: [{name: api, namespace: edge}], rules: [{backendRefs: [{name: other}]}, {backendRefs: [{name: web}]}]}"
	)
	virtualService := func(spec string) func(world) {
		return func(w world) { w.virtualService("shop/web", "{hosts: [x], "+spec+"}") }
	}
	waypoint := func(w world) {
		w.route("HTTPRoute", "shop/web", behindAPI)
		w.pods("shop/waypoint", "{gateway.networking.k8s.io/gateway-name: waypoint}", "istio-proxy", "aa")
		w.put("v1", "Namespace", "/shop", "{istio.io/use-waypoint: waypoint, istio.io/dataplane-mode: ambient}", "{}")
	}
	for name, test := range map[string]struct {
		setUp         func(world)
		callers, want string
	}{
		"no route":                 {func(world) {}, "", mesh},
		"a VirtualService":         {virtualService("gateways: [edge/public], http: [{" + toWeb + "}, {" + toWeb + "}]"), "", istio},
		"a gateway's long name":    {virtualService("gateways: [public.edge.svc.cluster.local], tcp: [{" + toWeb + "}]"), "", istio},
		"a gateway in a match":     {virtualService("tls: [{match: [{gateways: [edge/public]}], " + toWeb + "}]"), "", istio},
		"a match for the mesh":     {virtualService("gateways: [edge/public, mesh], http: [{match: [{gateways: [mesh]}], " + toWeb + "}]"), "", mesh},
		"a gateway that is absent": {virtualService("gateways: [public], http: [{" + toWeb + "}]"), "", mesh},
		"wrong types":              {virtualService("gateways: 1, http: [null, 2, {route: x, match: 3, delegate: 4}]"), "", mesh},
		"a delegate": {func(w world) {
			w.virtualService("edge/root", "{hosts: [x], gateways: [./public], http: [{delegate: {name: web, namespace: shop}}]}")
			w.virtualService("shop/web", "{http: [{"+toWeb+"}]}")
		}, "", istio},
		"an HTTPRoute": {func(w world) { w.route("HTTPRoute", "shop/web", behindAPI) }, "", api},
		"a GRPCRoute from another namespace": {func(w world) {
			w.route("GRPCRoute", "edge/web", "{parentRefs: [{name: api}], rules: [{backendRefs: [{name: web, namespace: shop}]}]}")
		}, "", api},
		"a route that has gone": {func(w world) {
			w.route("HTTPRoute", "shop/web", behindAPI)
			w.Delete(cluster.HTTPRoutes, keyOf("shop/web"))
		}, "", mesh},
		"another vendor's gateway": {func(w world) {
			w.route("HTTPRoute", "shop/web", behindAPI)
			w.pods("edge/api", "{gateway.networking.k8s.io/gateway-name: api}", "nginx", "c")
		}, "", "mesh guess 2 2 1"},
		"both kinds of gateway": {func(w world) {
			w.route("HTTPRoute", "shop/web", behindAPI)
			virtualService("gateways: [edge/public], http: [{" + toWeb + "}]")(w)
		}, "", "gateways declared 0 1 1"},
		"a waypoint, before a gateway":      {waypoint, "", "waypoint declared 2 0 0"},
		"the annotation, before a waypoint": {waypoint, "app=cart", "callers declared 2 1 1"},
		"selectors that overlap":            {func(world) {}, "app=cart; *:app in (cart); istio-system:istio", "callers declared 2 2 1"},
		"an annotation that matches no pod": {waypoint, "app=none", "waypoint declared 2 0 0"},
	} {
		w := newWorld(t)
		w.withGateways()
		test.setUp(w)
		if got := w.demand(test.callers); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestARestartOfTheCallersDoesNotHandDemandToAGateway(t *testing.T) {
	memory, start := Memory{Hold: time.Minute}, time.Unix(1, 0)
	var got []Source
	for i, source := range []Source{FromCallers, FromGateways, FromMesh, FromGateways, FromMesh, FromWaypoint} {
		got = append(got, memory.Steady(Demand{Source: source}, start.Add(time.Duration(i)*40*time.Second)).Source)
	}
	if text := fmt.Sprint(got); text != "[callers callers callers gateways gateways waypoint]" {
		t.Error(text)
	}
}

// BenchmarkOf asks for 500 services among 50,000 pods, as one pass of the balancer does.
func BenchmarkOf(b *testing.B) {
	w := newWorld(b)
	w.withGateways()
	var inputs []Input
	for i := range 2000 {
		name, labels := fmt.Sprintf("team-%d/app-%d", i%100, i), fmt.Sprintf("{app: app-%d}", i)
		w.put("v1", "Service", name, "{}", "{selector: "+labels+"}")
		w.pods(name, labels, "istio-proxy", strings.Repeat("abcab", 5))
		if i%20 == 0 {
			w.virtualService(name, fmt.Sprintf("{hosts: [x], gateways: [edge/public], http: [{route: [{destination: {host: app-%d}}]}]}", i))
		}
		if key := keyOf(name); i < 500 {
			host := w.Expand(key.Name, key.Namespace)
			inputs = append(inputs, Input{Host: host, Service: w.Service(host, key.Namespace)})
		}
	}
	for name, change := range map[string]func(){
		"at rest": func() {},
		"after a pod has changed": func() {
			w.Delete(cluster.Pods, keyOf("shop/web-0"))
			w.pods("shop/web", "{app: web}", "istio-proxy", "a")
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				change()
				for _, input := range inputs {
					Of(w.View, input)
				}
			}
		})
	}
}
