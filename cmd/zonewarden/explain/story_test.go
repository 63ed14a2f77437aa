package explain

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
)

const (
	label   = "labels: {zonewarden.io/balance: enabled}"
	subsets = "subsets: [{name: old, labels: {version: v1}}, {name: new, labels: {version: v2}}, {name: idle, labels: {version: v3}}]"
)

func words(a *Answer) string {
	return strings.Join(strings.Fields(a.Text(false)), " ")
}

func measured(a, b float64) func(*cluster.View, string) (demand.ByLocality, error) {
	return func(*cluster.View, string) (demand.ByLocality, error) {
		return demand.ByLocality{{Region: "eu", Zone: "a"}: a, {Region: "eu", Zone: "b"}: b}, nil
	}
}

// written returns the rule as the balancer leaves it for a demand.
func written(t *testing.T, annotations string, question Question) string {
	t.Helper()
	object := `{"apiVersion": "networking.istio.io/v1", "kind": "DestinationRule", "metadata": {"name": "r", "namespace": "shop", ` +
		`"labels": {"zonewarden.io/balance": "enabled"}, "annotations": {` + annotations + `}}, "spec": {"host": "reviews", "trafficPolicy": {"outlierDetection": {}}}}`
	question.Balanced = true
	rows := answer(t, shop+"---\n"+object+"\n", question).Distribute
	stored, err := destinationrule.Read(object)
	if err != nil {
		t.Fatal(err)
	}
	return "---\n" + weights.Apply(stored, weights.Plan{{}: rows}) + "\n"
}

func TestFailCoversEverySubset(t *testing.T) {
	objects := shop + rule("name: r", "host: reviews, "+subsets+", "+failover)
	for _, balanced := range []bool{false, true} {
		got := answer(t, objects, Question{Fail: []string{"b"}, Balanced: balanced})
		want := []Failing{{locality.Scope{Subset: "new", Port: 80}, 100}, {locality.Scope{Subset: "new", Port: 90}, 100}}
		if diff := cmp.Diff(want, got.Failing); diff != "" || got.FailedPercent != 100 || !strings.Contains(words(got), `Fails 100% of the calls to subset "new" on port 80`) {
			t.Error(diff, got.Text(false))
		}
	}
	for name, question := range map[string]Question{
		"a zone that no subset needs": {Fail: []string{"a"}},
		"one subset that survives":    {Fail: []string{"b"}, Scope: locality.Scope{Subset: "old"}},
	} {
		if got := answer(t, objects, question); got.FailedPercent != 0 {
			t.Errorf("%s:\n%s", name, got.Text(false))
		}
	}
	if got := answer(t, shop+service("reviews", "clusterIP: None"), Question{Fail: []string{"eu"}}); got.FailedPercent != 100 {
		t.Errorf("a headless Service with no pod left:\n%s", got.Text(false))
	}
}

func TestTheBalancersStory(t *testing.T) {
	const otherDemand = "The live weights rest on other demand"
	const sick = `"zonewarden.io/health": "{\"version\":1,\"notServing\":[\"b1\"]}"`
	busyA := Question{Rates: measured(90, 10)}
	for name, test := range map[string]struct {
		objects     string
		question    Question
		says, never string
	}{
		"measured demand":            {failoverRule, busyA, "Demand from request rates in Prometheus FROM \\ TO DEMAND eu/a eu/b eu/a 90%", "guess"},
		"weights for this demand":    {written(t, "", busyA), busyA, "the balancer has written weights", otherDemand},
		"weights for measured calls": {written(t, "", busyA), Question{}, "add --prometheus", ""},
		"weights for a guess":        {written(t, "", Question{}), busyA, "Check that its balancer.prometheus.url is set", ""},
		"a drain":                    {written(t, `"zonewarden.io/drain": "a"`, Question{}), Question{}, "Drained eu/a", otherDemand},
		"a pod that does not serve":  {written(t, sick, Question{}), Question{}, "Health Ready pods that do not count as capacity: b1.", ""},
		"not written yet":            {rule("name: r, "+label, "host: reviews, "+failover), Question{}, "none of the balancer's settings yet", ""},
		"an inherited label":         {object("v1", "Namespace", "name: shop, "+label, ""), Question{}, "none of the balancer's settings yet", ""},
		"blocked":                    {rule("name: r, "+label, "host: reviews, "+toB), Question{}, "but is not balanced", ""},
		"no rule yet":                {"", Question{Balanced: true}, "label the Service or its namespace", "cannot"},
		"a wildcard rule":            {rule("name: all, namespace: istio-system", `host: "*.local", `+failover), Question{Balanced: true}, "would write these weights", "cannot"},
	} {
		t.Run(name, func(t *testing.T) {
			got := answer(t, shop+test.objects, test.question)
			if !strings.Contains(words(got), test.says) || test.never != "" && strings.Contains(words(got), test.never) {
				t.Errorf("want %q and not %q:\n%s", test.says, test.never, got.Text(false))
			}
		})
	}
	down := func(*cluster.View, string) (demand.ByLocality, error) { return nil, errors.New("connection refused") }
	if _, err := ask(t, shop, Question{Rates: down}); err == nil || !strings.Contains(err.Error(), "from Prometheus: connection refused") {
		t.Errorf("got %v", err)
	}
}

func TestNoConfidentAnswerWhereAnAssumptionFails(t *testing.T) {
	byPriority := func(keys string) string {
		return rule("name: r", "host: reviews, trafficPolicy: {outlierDetection: {}, loadBalancer: {localityLbSetting: {failoverPriority: ["+keys+"]}}}")
	}
	inRoot := Question{Caller: cluster.Client{Namespace: "istio-system"}}
	for name, test := range map[string]struct {
		objects     string
		question    Question
		says, never string
	}{
		"ambient": {failoverRule + object("v1", "Namespace", "name: shop, labels: {istio.io/dataplane-mode: ambient}", ""), Question{}, "ztunnel reads no DestinationRule", "sidecar"},
		"nodes with no zone": {failoverRule + object("v1", "Node", "name: a", "") + object("v1", "Node", "name: b", ""), Question{},
			"how much crosses a zone is unknown", "stays in its own"},
		"topology-mode":  {object("v1", "Service", "name: reviews, annotations: {service.kubernetes.io/topology-mode: Auto}", "selector: {app: reviews}"), Question{}, "Set trafficDistribution", ""},
		"a node's label": {byPriority("example.com/rack"), Question{}, "No endpoint has the label example.com/rack", "--from-labels"},
		"a pod's label":  {byPriority("version"), Question{}, "--from-labels", "No endpoint has"},
		"a repeated key": {byPriority("version=v1, version=v2"), Question{}, "match the caller on version=v2", "version=v1"},
		"a caller in the root namespace": {failoverRule + rule("name: all, namespace: istio-system", "host: "+full+", "+toB), inRoot,
			"not istio-system/all: a rule in the service's namespace comes first", "not exported"},
		"a private rule in the root namespace": {rule("name: all, namespace: istio-system", "host: "+full+", "+toB) +
			rule("name: own, namespace: istio-system", `host: "*.local", exportTo: [.], `+failover), inRoot, "is for this namespace alone", "not exported"},
	} {
		t.Run(name, func(t *testing.T) {
			got := answer(t, shop+test.objects, test.question)
			if !strings.Contains(words(got), test.says) || test.never != "" && strings.Contains(words(got), test.never) {
				t.Errorf("want %q and not %q:\n%s", test.says, test.never, got.Text(false))
			}
		})
	}
}
