package chart_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

// No server runs in these tests, so a request that reaches a webhook that fails closed is refused in its name.
const (
	validator = "enforce.destinationrules.zonewarden.io"
	mutator   = "weights.destinationrules.zonewarden.io"
	nobody    = ""

	ejecting    = `spec: {host: web, trafficPolicy: {outlierDetection: {}}}`
	withWeights = `{metadata: {annotations: {zonewarden.io/weights: x}}, spec: {host: web}}`
)

func destinationRule(t *testing.T, version, namespace, body string) *unstructured.Unstructured {
	t.Helper()
	rule := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(body), &rule.Object))
	rule.SetAPIVersion("networking.istio.io/" + version)
	rule.SetKind("DestinationRule")
	rule.SetNamespace(namespace)
	rule.SetName("web")
	return rule
}

// stoppedBy tells a call to the webhook from any other error, such as one in a match condition.
func stoppedBy(webhook string, err error) error {
	if webhook == nobody {
		return err
	}
	if got := fmt.Sprint(err); !strings.Contains(got, fmt.Sprintf("failed calling webhook %q: failed to call webhook", webhook)) {
		return fmt.Errorf("got %.300s, want a call to %s", got, webhook)
	}
	return nil
}

func testNamespaceModes(t *testing.T, cluster *controlplane.Cluster) {
	must(t, cluster.AddNamespace(t.Context(), "unlabelled", nil))
	for _, mode := range []string{"enforce", "warn", "disabled", "misspelt"} {
		must(t, cluster.AddNamespace(t.Context(), mode, map[string]string{"zonewarden.io/mode": mode}))
	}
	for _, defaultMode := range []string{"disabled", "warn", "enforce"} {
		install(t, cluster, "--set=mode="+defaultMode)
		for name, mode := range map[string]string{
			"unlabelled": defaultMode, "misspelt": defaultMode, "enforce": "enforce", "warn": "warn", "disabled": "disabled",
			"kube-system": "disabled", namespace: "disabled",
		} {
			for body, want := range map[string]string{
				ejecting:    map[string]string{"enforce": validator}[mode],
				withWeights: map[string]string{"enforce": mutator, "warn": mutator}[mode],
			} {
				if err := controlplane.Eventually(t.Context(), func() error {
					return stoppedBy(want, cluster.Client.Create(t.Context(), destinationRule(t, "v1", name, body), client.DryRunAll))
				}); err != nil {
					t.Fatalf("default mode %s, namespace %s, %s: %v", defaultMode, name, body, err)
				}
			}
		}
	}
}

func testMatchConditions(t *testing.T, cluster *controlplane.Cluster) {
	install(t, cluster)
	must(t, controlplane.Eventually(t.Context(), func() error {
		return stoppedBy(validator, cluster.Client.Create(t.Context(), destinationRule(t, "v1", "default", ejecting), client.DryRunAll))
	}))
	expect := func(version, body, want string) {
		err := cluster.Client.Create(t.Context(), destinationRule(t, version, "default", body), client.DryRunAll)
		if err := stoppedBy(want, err); err != nil {
			t.Errorf("%s %.200s: %v", version, body, err)
		}
	}
	for body, want := range matchCases() {
		for _, version := range []string{"v1", "v1beta1", "v1alpha3"} {
			expect(version, body, want)
		}
	}
	// The most that is searched, then the least that goes to the webhook unread.
	expect("v1", manySubsets(256, 64), nobody)
	expect("v1", manySubsets(257, 0), validator)
	expect("v1", manySubsets(1, 65), validator)

	config := rest.CopyConfig(cluster.Config)
	config.Impersonate.UserName = serviceAccount
	balancer, err := client.New(config, client.Options{})
	must(t, err)
	rule := destinationRule(t, "v1", "default", `spec: {host: web}`)
	must(t, cluster.Client.Create(t.Context(), rule))
	rule.SetAnnotations(map[string]string{"zonewarden.io/weights": "x"})
	if err := balancer.Update(t.Context(), rule); err != nil {
		t.Fatalf("the balancer depends on a webhook: %v", err)
	}
	rule.SetAnnotations(map[string]string{"zonewarden.io/weights": "forged"})
	must(t, stoppedBy(mutator, cluster.Client.Update(t.Context(), rule)))
	must(t, cluster.Client.Delete(t.Context(), rule))
}

func matchCases() map[string]string {
	cases := map[string]string{
		`{}`:                nobody,
		`spec: null`:        nobody,
		`spec: {host: web}`: nobody,
		`{metadata: {labels: null, annotations: null}, spec: {host: web, subsets: null, trafficPolicy: null}}`: nobody,
		`{metadata: {labels: {a: b}, annotations: {a: b}}, spec: {host: web, subsets: []}}`:                    nobody,
		`metadata: {labels: {zonewarden.io/balance: ""}}`:                                                      validator,
		withWeights: mutator,
	}
	for _, place := range []string{
		`trafficPolicy: %s`,
		`trafficPolicy: {portLevelSettings: [{}, %s]}`,
		`subsets: [{name: a}, {name: b, trafficPolicy: %s}]`,
		`subsets: [{name: a, trafficPolicy: {portLevelSettings: [{}, %s]}}]`,
	} {
		for policy, want := range map[string]string{
			`{}`: nobody,
			`{outlierDetection: null, loadBalancer: null}`: nobody,
			`{connectionPool: {}, tls: {mode: SIMPLE}}`:    nobody,
			`{loadBalancer: {simple: RANDOM}}`:             nobody,
			`{outlierDetection: {}}`:                       validator,
			`{loadBalancer: {localityLbSetting: {}}}`:      validator,
			`{loadBalancer: {zoneAwareLbSetting: {}}}`:     validator,
		} {
			cases["spec: {host: web, "+fmt.Sprintf(place, policy)+"}"] = want
		}
	}
	return cases
}

func manySubsets(subsets, ports int) string {
	subset := `{name: a, trafficPolicy: {portLevelSettings: [` + strings.Repeat(`{loadBalancer: {}},`, ports) + `]}},`
	return `spec: {host: web, subsets: [` + strings.Repeat(subset, subsets) + `]}`
}
