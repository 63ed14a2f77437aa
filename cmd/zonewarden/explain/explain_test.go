package explain

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/istio/locality"
)

func object(apiVersion, kind, metadata, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {%s}, spec: {%s}}\n", apiVersion, kind, metadata, spec)
}

func rule(metadata, spec string) string {
	return object("networking.istio.io/v1", "DestinationRule", metadata, spec)
}

func entry(spec string) string {
	return object("networking.istio.io/v1", "ServiceEntry", "name: api", spec)
}

func service(name, spec string) string {
	return object("v1", "Service", "name: "+name, "selector: {app: reviews}, ports: [{name: a, port: 80}, {name: b, port: 90}], "+spec)
}

func node(zone string) string {
	return object("v1", "Node", "name: "+zone+", labels: {topology.kubernetes.io/region: eu, topology.kubernetes.io/zone: "+zone+"}", "")
}

func pod(name, zone, labels string) string {
	return object("v1", "Pod", "name: "+name+", labels: {"+labels+"}", "nodeName: "+zone)
}

// shop has one pod of reviews in eu/a and three in eu/b, one of which is of version v2.
var shop = node("a") + node("b") + service("reviews", "") + pod("a1", "a", "app: reviews, version: v1") +
	pod("b1", "b", "app: reviews, version: v1") + pod("b2", "b", "app: reviews, version: v1") + pod("b3", "b", "app: reviews, version: v2")

const (
	full     = "reviews.shop.svc.cluster.local"
	failover = "trafficPolicy: {outlierDetection: {}}"
	toB      = `trafficPolicy: {loadBalancer: {localityLbSetting: {distribute: [{from: "*", to: {eu/b/*: 100}}]}}}`
)

var failoverRule = rule("name: r", "host: reviews, "+failover)

func ask(tb testing.TB, objects string, question Question) (*Answer, error) {
	tb.Helper()
	if question.Host == "" {
		question.Host = "reviews"
	}
	sources := snapshot.Sources{Paths: []string{"-"}, Stdin: strings.NewReader(objects), Namespace: "shop"}
	return Run(tb.Context(), sources, new(config.Default()), question, io.Discard)
}

func answer(tb testing.TB, objects string, question Question) *Answer {
	tb.Helper()
	got, err := ask(tb, objects, question)
	if err != nil {
		tb.Fatal(err)
	}
	return got
}

func TestAnswers(t *testing.T) {
	const even, local, remote = "eu/a 25%, eu/b 75%", "eu/a 100%", "eu/b 100%"
	ports := rule("name: r", "host: reviews, trafficPolicy: {outlierDetection: {}, portLevelSettings: [{port: {number: 80}}]}")
	selecting := failoverRule + rule("name: s", "host: reviews, workloadSelector: {matchLabels: {app: web}}, "+toB) + pod("web", "a", "app: web")
	ofWeb := failoverRule + rule("name: w, namespace: web", "host: "+full+", "+toB)
	endpoints := "hosts: [api.example.com], endpoints: [{address: a, locality: eu/a}, {address: b, locality: eu/b, weight: 3}]"
	for name, test := range map[string]struct {
		objects  string
		question Question
		// fromA is where the calls from eu/a go.
		fromA, says string
	}{
		"no rule":               {"", Question{}, even, "no locality setting or outlierDetection applies"},
		"versions":              {"", Question{}, even, "Versions v1 75%, v2 25%"},
		"outlierDetection":      {failoverRule, Question{}, local, "outlierDetection alone turns on the mesh's"},
		"inert":                 {rule("name: r", "host: reviews, trafficPolicy: {loadBalancer: {localityLbSetting: {}}}"), Question{}, even, "so it does nothing"},
		"turned off":            {rule("name: r", "host: reviews, trafficPolicy: {outlierDetection: {}, loadBalancer: {localityLbSetting: {enabled: no}}}"), Question{}, even, "enabled: false"},
		"trafficDistribution":   {service("reviews", "trafficDistribution: PreferClose"), Question{}, local, "trafficDistribution PreferSameZone applies"},
		"zone-aware":            {rule("name: r", "host: reviews, trafficPolicy: {loadBalancer: {zoneAwareLbSetting: {minClusterSize: 1}}}"), Question{}, "eu/a 50%, eu/b 50%", "self-discovery"},
		"a dropped field":       {rule("name: r", "host: reviews, outlierDetection: {}"), Question{}, even, "It belongs in spec.trafficPolicy."},
		"the typical port":      {ports, Question{}, local, "Routed differently: port 80."},
		"a port entry":          {ports, Question{Host: "reviews.shop:80"}, even, "a port entry, which inherits nothing"},
		"a subset":              {rule("name: r", "host: reviews, subsets: [{name: new, labels: {version: v2}}], "+failover), Question{Scope: locality.Scope{Subset: "new"}}, remote, "subset new"},
		"a zone fails":          {failoverRule, Question{Fail: []string{"a"}}, remote, "the pods in a are gone"},
		"a region fails":        {failoverRule, Question{Fail: []string{"eu"}}, "", "100% fails"},
		"balanced":              {failoverRule, Question{Balanced: true}, "eu/a 59%, eu/b 41%", "the busiest pod has 1.20 times"},
		"balanced, own cap":     {rule(`name: r, annotations: {zonewarden.io/max-overload-percent: "100"}`, "host: reviews, "+failover), Question{Balanced: true}, local, "would write no weights"},
		"balanced, an obstacle": {rule("name: r", "host: reviews, "+toB), Question{Balanced: true}, "eu/a 59%, eu/b 41%", "cannot be balanced as it stands"},
		"callers annotation":    {rule("name: r, annotations: {zonewarden.io/callers: app=web}", "host: reviews, "+failover) + pod("web", "a", "app: web"), Question{}, local, "has 4.00 times"},
		"a selector misses":     {selecting, Question{}, local, "not shop/s: it is for the callers that its workloadSelector picks"},
		"a selector matches":    {selecting, Question{Caller: cluster.Client{Labels: map[string]string{"app": "web"}}}, remote, "ready pods that match app=web"},
		"the caller's rule":     {ofWeb, Question{Caller: cluster.Client{Namespace: "web"}}, remote, "not shop/r: a rule in the caller's namespace comes first"},
		"another's rule":        {ofWeb, Question{Caller: cluster.Client{Namespace: "blog"}}, local, "shop/r, from the service's namespace"},
		"not exported":          {rule("name: r", "host: reviews, exportTo: [.], "+failover), Question{Caller: cluster.Client{Namespace: "web"}}, even, "not shop/r: it is not exported to web"},
		"the root namespace":    {rule("name: all, namespace: istio-system", `host: "*.local", `+failover), Question{}, local, "from the root namespace"},
		"the root's loses":      {failoverRule + rule("name: all, namespace: istio-system", `host: "*.local", `+toB), Question{}, local, "not istio-system/all: a rule in the caller's namespace comes first"},
		"a wildcard loses":      {failoverRule + rule("name: all", `host: "*.local", `+toB), Question{}, local, "the host of shop/r is more specific"},
		"the older wins":        {failoverRule + rule(`name: z, creationTimestamp: "2020-01-01T00:00:00Z"`, "host: reviews, "+toB), Question{}, remote, "not shop/r: shop/z comes first and its trafficPolicy wins whole"},
		"exportTo differs":      {failoverRule + rule("name: a", "host: reviews, exportTo: [.], "+toB), Question{}, local, "not shop/a: its exportTo differs"},
		"a half-written host":   {rule("name: r", "host: reviews.shop, "+failover), Question{}, even, "Istio expands only names with no dot"},
		"ExternalName":          {failoverRule + service("old", "type: ExternalName, externalName: "+full+".") + rule("name: o", "host: old, "+toB), Question{Host: "old"}, local, "a rule for the first has no effect"},
		"ExternalName, abroad":  {service("old", "type: ExternalName, externalName: example.com"), Question{Host: "old"}, "", "points at example.com"},
		"ExternalName, a loop":  {service("old", "type: ExternalName, externalName: old.shop.svc.cluster.local"), Question{Host: "old"}, "", "no rule applies"},
		"headless":              {failoverRule + service("reviews", "clusterIP: None"), Question{}, "", "the Service is headless"},
		"PASSTHROUGH":           {rule("name: r", "host: reviews, trafficPolicy: {loadBalancer: {simple: PASSTHROUGH}}"), Question{}, "", "Istio picks no endpoint"},
		"a static entry":        {entry("resolution: STATIC, " + endpoints), Question{Host: "API.example.com."}, even, "ServiceEntry shop/api"},
		"a DNS entry":           {entry("resolution: DNS, "+endpoints) + rule("name: r", "host: api.example.com, "+failover), Question{Host: "api.example.com"}, local, "resolves by DNS"},
		"a bare DNS entry":      {entry("resolution: DNS, hosts: [api.example.com]"), Question{Host: "api.example.com"}, "", "whatever DNS returns"},
		"a wildcard entry":      {entry(`hosts: ["*.example.com"]`), Question{Host: "a.b.example.com"}, "", "resolution is NONE"},
		"no endpoints":          {object("v1", "Service", "name: empty", ""), Question{Host: "empty"}, "", "No endpoint of the service is known"},
	} {
		t.Run(name, func(t *testing.T) {
			got := answer(t, shop+test.objects, test.question)
			text, fromA := got.Text(false), ""
			if len(got.From) > 0 {
				fromA = listShares(got.From[0].To)
			}
			if fromA != test.fromA || !strings.Contains(strings.Join(strings.Fields(text), " "), test.says) {
				t.Errorf("want %q from eu/a, and the words %q:\n%s", test.fromA, test.says, text)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for want, question := range map[string]Question{
		`no Service or ServiceEntry for "ratings.shop.svc.cluster.local"`: {Host: "ratings"},
		`that the namespace "web" can see`:                                {Host: "private", Caller: cluster.Client{Namespace: "web"}},
		"has no port 81; its ports are [80 90]":                           {Host: "reviews:81"},
		"agrees with --port":                                              {Host: "reviews:80", Scope: locality.Scope{Port: 90}},
		`has a subset "v9"`:                                               {Scope: locality.Scope{Subset: "v9"}},
		`"eu/c" matches no locality; they are ["eu/a" "eu/b"]`:            {Fail: []string{"eu/c"}},
		"nothing to balance: the Service is headless":                     {Host: "private", Balanced: true},
	} {
		objects := shop + object("v1", "Service", "name: private, annotations: {networking.istio.io/exportTo: .}", "clusterIP: None")
		if _, err := ask(t, objects, question); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := ask(t, shop+"---\na: [\n", Question{}); err == nil {
		t.Error("answered from a broken file")
	}
}

func TestText(t *testing.T) {
	want := `Host     reviews.shop.svc.cluster.local:80 (Service shop/reviews)
Caller   a sidecar in the namespace shop
Rule     shop/r, from the caller's namespace
Setting  spec.trafficPolicy.outlierDetection
Mode     failover
Why      outlierDetection alone turns on the mesh's localityLbSetting: own zone first, then own
         region, then the rest
Demand   from the zones' allocatable CPU (a guess)

FROM \ TO  DEMAND  eu/a  eu/b
eu/a          50%  100%     -
eu/b          50%     -  100%

PODS IN  READY  UNREADY  TRAFFIC  PER POD   LOAD
eu/a         1        0      50%      50%  2.00x
eu/b         3        0      50%    16.7%  0.67x

Versions v1 83.3%, v2 16.7%
Traffic  0% crosses a zone, 100% stays in its own
Load     the busiest pod has 2.00 times the mean
`
	got := answer(t, shop+failoverRule, Question{})
	if diff := cmp.Diff(want, got.Text(false)); diff != "" {
		t.Error(diff)
	}
	shaded := got.Text(true)
	if !strings.Contains(shaded, "48;5;19m 100% ") {
		t.Errorf("no shading in %q", shaded)
	}
	if diff := cmp.Diff(want, regexp.MustCompile(`(?m)\x1b\[[0-9;]*m| \x1b\[0m$| +$`).ReplaceAllString(shaded, "")); diff != "" {
		t.Errorf("shading moves the text:\n%s", diff)
	}
}

func TestControlCharactersStayText(t *testing.T) {
	objects := entry(`hosts: [api.example.com], resolution: STATIC, endpoints: [{address: a, locality: "eu/\e[2J\n"}]`) + rule(`name: "\e[2J"`, "host: api.example.com")
	if text := answer(t, objects, Question{Host: "api.example.com"}).Text(false); strings.Contains(text, "\x1b") || !strings.Contains(text, `eu/\x1b[2J\n`) {
		t.Errorf("got %q", text)
	}
}

func zones(count, pods int) string {
	var objects strings.Builder
	for i := range count {
		objects.WriteString(node(fmt.Sprint("z", i)))
	}
	for i := range pods {
		objects.WriteString(pod(fmt.Sprint("p", i), fmt.Sprint("z", i%count), "app: reviews"))
	}
	return objects.String() + service("reviews", "") + failoverRule
}

func TestManyZonesAreListedByRow(t *testing.T) {
	if text := answer(t, zones(10, 10), Question{}).Text(false); !strings.Contains(text, "\neu/z3     10%  eu/z3 100%\n") {
		t.Error(text)
	}
}

func BenchmarkRun(b *testing.B) {
	for _, size := range []struct{ zones, pods int }{{3, 10}, {12, 1000}, {60, 10000}} {
		objects := zones(size.zones, size.pods)
		b.Run(fmt.Sprintf("%d zones, %d pods", size.zones, size.pods), func(b *testing.B) {
			for b.Loop() {
				answer(b, objects, Question{Balanced: true}).Text(true)
			}
		})
	}
}
