package cluster

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/istio/locality"
)

func meshConfig(text string) string {
	return fmt.Sprintf("{kind: ConfigMap, metadata: {name: istio, namespace: istio-system}, data: {mesh: %q}}", text)
}

func istiodPod(name, revision, image, env string) string {
	const format = "{kind: Pod, metadata: {name: %s, namespace: istio-system, labels: {app: istiod, istio.io/rev: %q}}, spec: {containers: [{name: discovery, image: %q, env: [%s]}]}}"
	return fmt.Sprintf(format, name, revision, image, env)
}

func namespaceWith(name, metadata string) string {
	return fmt.Sprintf("{kind: Namespace, metadata: {name: %s, %s}}", name, metadata)
}

func webService(metadata, spec string) string {
	return fmt.Sprintf("{kind: Service, metadata: {name: web, namespace: shop, %s}, spec: {selector: {app: web}, ports: [{port: 80}], %s}}", metadata, spec)
}

func webRule(name, metadata, policy string) string {
	return fmt.Sprintf("{kind: DestinationRule, metadata: {name: %s, namespace: shop, %s}, spec: {host: web, trafficPolicy: {%s}}}", name, metadata, policy)
}

func TestIstioVersionAndRevision(t *testing.T) {
	const chartLabel = "{kind: ConfigMap, metadata: {name: istio, namespace: istio-system, labels: {app.kubernetes.io/version: 1.29.2}}}"
	old := istiodPod("a", "default", "registry.example:5000/pilot:1.30.4-distroless@sha256:12", "")
	for name, c := range map[string]struct {
		configured string
		manifests  []string
		want       Istio
	}{
		"nothing known":        {"", nil, Istio{"default", 32, false, locality.SendUnreadyUnlessPanic}},
		"the chart's label":    {"", []string{chartLabel}, Istio{"default", 29, true, locality.WithholdUnready}},
		"the image":            {"", []string{chartLabel, old}, Istio{"default", 30, true, locality.WithholdUnready}},
		"the configuration":    {"1.31", []string{old}, Istio{"default", 31, true, locality.SendUnreadyUnlessPanic}},
		"an upgrade in place":  {"", []string{old, istiodPod("b", "default", "pilot:1.31.0", "")}, Istio{"default", 31, true, locality.SendUnreadyUnlessPanic}},
		"a canary beside ours": {"", []string{old, istiodPod("b", "canary", "pilot:1.31.0", "")}, Istio{"default", 30, true, locality.WithholdUnready}},
		"only a revision runs": {"", []string{istiodPod("b", "1-31", "pilot:1.31.0", "")}, Istio{"1-31", 31, true, locality.SendUnreadyUnlessPanic}},
		"a compatibility profile": {
			"", []string{istiodPod("a", "default", "pilot:1.31.0", `{name: PILOT_AUTO_SEND_UNHEALTHY_ENDPOINTS, value: "false"}`)},
			Istio{"default", 31, true, locality.WithholdUnready},
		},
	} {
		f := newFixture(t, c.manifests...)
		f.options.IstioVersion = c.configured
		if got := f.Istio(); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestOtherClusters(t *testing.T) {
	named := istiodPod("a", "default", "pilot", "{name: CLUSTER_ID, value: east}")
	network := namespaceWith("istio-system", "labels: {topology.istio.io/network: east}")
	remote := namespaceWith("istio-system", "annotations: {topology.istio.io/controlPlaneClusters: west}")
	for name, c := range map[string]struct {
		manifests  []string
		answer     *Evidence
		configured *bool
		want       bool
	}{
		"no istiod":                     {},
		"a stock istiod, not reached":   {manifests: []string{istiodPod("a", "default", "pilot", "{name: CLUSTER_ID, value: Kubernetes}")}},
		"a named cluster, not reached":  {manifests: []string{named}, want: true},
		"a named network, not reached":  {manifests: []string{network}, want: true},
		"an answer beats those guesses": {manifests: []string{named, network}, answer: new(Evidence(""))},
		"a remote cluster":              {manifests: []string{remote}, answer: new(Evidence("")), want: true},
		"the configuration says no":     {manifests: []string{remote}, answer: new(Evidence("yes")), configured: new(false)},
		"the configuration says yes":    {answer: new(Evidence("")), configured: new(true), want: true},
	} {
		f := newFixture(t, c.manifests...)
		f.options.MultiCluster = c.configured
		if c.answer != nil {
			f.SetOtherClusters(*c.answer)
		}
		if got := f.SpansClusters(web); got != c.want {
			t.Errorf("%s: got %t because %q", name, got, f.OtherClusters())
		}
	}
}

func TestSubscribersHearWhenTheMeshGainsACluster(t *testing.T) {
	f := newFixture(t)
	for _, evidence := range []Evidence{"", "yes", "yes"} {
		f.SetOtherClusters(evidence)
	}
	if !slices.Equal(f.changed, []string{AnyHost}) {
		t.Errorf("got %q, want one change of any host", f.changed)
	}
}

func TestClusterLocal(t *testing.T) {
	const dns = "kube-dns.kube-system.svc.cluster.local"
	settings := func(local, global string) string {
		return fmt.Sprintf("serviceSettings: [{settings: {clusterLocal: true}, hosts: [%q]}, {settings: {clusterLocal: false}, hosts: [%q]}]", local, global)
	}
	for _, c := range []struct {
		config, host string
		want         bool
	}{
		{"", web, false},
		{"", dns, true},
		{"", "kubernetes.default.svc.cluster.local", true},
		{settings("*", "a.example"), web, true},
		{settings("*", "*.shop.svc.cluster.local"), web, false},
		{settings(web, "*.shop.svc.cluster.local"), web, true},
		{settings(web, "*"), dns, true},
		{settings(web, "other.kube-system.svc.cluster.local"), dns, false},
	} {
		if got := newFixture(t, meshConfig(c.config)).ClusterLocal(c.host); got != c.want {
			t.Errorf("%s under %q: got %t", c.host, c.config, got)
		}
	}
}

func TestAmbientCallersIgnoreTheRuleUnlessThereIsAWaypoint(t *testing.T) {
	const ambient = "istio.io/dataplane-mode: ambient"
	for name, c := range map[string]struct {
		namespace, service, spec string
		caller                   map[string]string
		want                     locality.Mode
	}{
		"sidecars":                 {want: locality.Failover},
		"no waypoint":              {namespace: ambient, want: locality.Even},
		"one pod in ambient mode":  {caller: map[string]string{"istio.io/dataplane-mode": "ambient"}, want: locality.Even},
		"a caller with a sidecar":  {namespace: ambient, caller: map[string]string{"security.istio.io/tlsMode": "istio"}, want: locality.Failover},
		"injection is on too":      {namespace: ambient + ", istio-injection: enabled", want: locality.Failover},
		"the namespace's waypoint": {namespace: ambient + ", istio.io/use-waypoint: shared", want: locality.Failover},
		"the Service opts out":     {namespace: ambient + ", istio.io/use-waypoint: shared", service: "istio.io/use-waypoint: none", want: locality.Even},
		"trafficDistribution":      {namespace: ambient, spec: "trafficDistribution: PreferSameZone", want: locality.Failover},
	} {
		f := newFixture(t, namespaceWith("shop", "labels: {"+c.namespace+"}"), webService("labels: {"+c.service+"}", c.spec), webRule("web", "", "outlierDetection: {}"))
		if got := f.Traffic(web, Client{Namespace: "shop", Labels: c.caller}).Routes[0].Routing.Mode; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestCallsFromNodesWithNoPodFailUnderInternalTrafficPolicyLocal(t *testing.T) {
	second := strings.Replace(nodeIn("a", "4"), "name: a", "name: a2", 1)
	f := newFixture(t, second, webService("", "internalTrafficPolicy: Local"), podOn("a", "shop", "web-1", "app: web", ""))
	route := f.Traffic(web, Client{Namespace: "shop"}).Routes[0]
	// The zones have 8 CPUs each, and one of zone a's two nodes has a pod.
	if got := route.Send(f.NodeCallers()); math.Abs(got.Local-0.25) > 1e-9 || math.Abs(got.Failed-0.75) > 1e-9 {
		t.Errorf("got %+v, want a quarter local and the rest failing", got)
	}
}

func TestPriorityHasNoEffectOnADNSEntryBefore130(t *testing.T) {
	f := newFixture(t,
		"{kind: ServiceEntry, metadata: {name: pay, namespace: shop}, spec: {hosts: [pay.example], resolution: DNS}}",
		"{kind: DestinationRule, metadata: {name: pay, namespace: shop}, spec: {host: pay.example, trafficPolicy: {outlierDetection: {}, loadBalancer: {localityLbSetting: {failoverPriority: [tier]}}}}}")
	for version, want := range map[string]locality.Mode{"1.29": locality.Even, "1.30": locality.Failover} {
		f.options.IstioVersion = version
		if got := f.Traffic("pay.example", Client{Namespace: "shop"}).Routes[0].Routing.Mode; got != want {
			t.Errorf("%s: got %s, want %s", version, got, want)
		}
	}
}

func TestARuleOfAnotherRevisionStandsAmongItsOwn(t *testing.T) {
	f := newFixture(t, webRule("a-stable", "labels: {istio.io/rev: default}", ""), webRule("b-canary", "labels: {istio.io/rev: canary}", ""))
	canary := f.Rule(Key{Namespace: "shop", Name: "b-canary"})
	if got := f.Standing(canary).Rules; len(got) != 1 || !got[0].SameObject(canary) || !f.OfOtherRevision(canary) {
		t.Errorf("got %d rules, want the canary's alone and of another revision", len(got))
	}
}

func TestUnreadableMeshSettingsLeaveTheLastGoodOnes(t *testing.T) {
	f := newFixture(t, meshConfig("localityLbSetting: {enabled: false}"))
	err := f.PutJSON(MeshConfig, f.MeshConfigMap(), []byte(`{"data": {"mesh": "localityLbSetting: ["}}`))
	if err == nil || f.MeshFault() == nil || !f.Defaults(nil).Mesh.Locality.Off {
		t.Errorf("got the error %v, the fault %v and %+v", err, f.MeshFault(), f.Defaults(nil).Mesh.Locality)
	}
	f.add(meshConfig(""))
	if f.MeshFault() != nil {
		t.Errorf("the fault outlives its cause: %v", f.MeshFault())
	}
}

func TestCaveats(t *testing.T) {
	for want, manifests := range map[string][]string{
		"":                                 nil,
		"has both distribute and failover": {meshConfig(`localityLbSetting: {distribute: [{from: "*", to: {"*": 100}}], failover: [{from: a, to: b}]}`)},
		"This is Istio 1.24":               {istiodPod("a", "default", "pilot:1.24.0", "")},
		`the ConfigMap "istio-1-31"`:       {istiodPod("a", "1-31", "pilot:1.31.0", "")},
		"1 of 3 nodes lack":                {"{kind: Node, metadata: {name: bare}}"},
		"No node has":                      {"{kind: Node, metadata: {name: a}}", "{kind: Node, metadata: {name: b}}"},
		"The mesh spans clusters":          {namespaceWith("istio-system", "annotations: {topology.istio.io/controlPlaneClusters: west}")},
		"discoverySelectors leave out":     {namespaceWith("shop", ""), meshConfig("discoverySelectors: [{matchLabels: {mesh: in}}]")},
		"has no waypoint":                  {namespaceWith("shop", "labels: {istio.io/dataplane-mode: ambient}")},
		`the waypoint "shop/shared"`:       {namespaceWith("shop", "labels: {istio.io/dataplane-mode: ambient, istio.io/use-waypoint: shared}")},
		`The Sidecar "istio-system/all"`:   {"{kind: Sidecar, metadata: {name: all, namespace: istio-system}, spec: {egress: [{hosts: [istio-system/*]}]}}"},
		"Set trafficDistribution":          {webService("annotations: {service.kubernetes.io/topology-mode: Auto}", "")},
		"internalTrafficPolicy: Local":     {webService("", "internalTrafficPolicy: Local")},
		"load reports":                     {webRule("web", "", "loadBalancer: {backendUtilization: {}}")},
		"have no pod": {
			"{kind: EndpointSlice, metadata: {name: web, namespace: shop, labels: {kubernetes.io/service-name: web}}, endpoints: [{addresses: [192.0.2.1], zone: a}]}",
		},
	} {
		f, client := newFixture(t, manifests...), Client{Namespace: "shop"}
		got := append(f.Caveats(), f.CaveatsFor(f.Traffic(web, client), client)...)
		if len(got) != min(1, len(want)) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("got %q, want only %q", got, want)
		}
	}
}
