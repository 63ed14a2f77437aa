package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

const unspread = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: example.com/web}]}
`

// olderThanUs returns a namespace whose objects went in unjudged.
func olderThanUs(t *testing.T) string {
	t.Helper()
	namespace := newNamespace(t, "disabled")
	setPods(t, namespace, "reviews", controlplane.Layout{"kr/a": 1, "kr/b": 1})
	setPods(t, namespace, "ratings", everywhere)
	apply(t, namespace, rule("inert", "ratings", inert)+rule("hole", "reviews", distribute(`{from: us/*, to: {us/a/*: 50, us/b/*: 50}}, {from: "*", to: {kr/a/*: 50, kr/b/*: 50}}`))+unspread)
	kubectl(t, "label", "namespace", namespace, "zonewarden.io/mode-")
	return namespace
}

func TestCheckingWhatTheClusterHolds(t *testing.T) {
	namespace := olderThanUs(t)
	want := []string{"hole black-hole warn", "inert locality-inert deny", "web spread-missing warn"}
	one := checkLive(t, cluster.Kubeconfig, "", "-n", namespace)
	one.expect(t, 1)
	same(t, want, summary(t, one))
	checkLive(t, cluster.Kubeconfig, "").expect(t, 1, namespace)
	checkLive(t, cluster.Kubeconfig, "", "-A").expect(t, 1, namespace)
	checkLive(t, cluster.Kubeconfig, "", "-n", newNamespace(t, "")).expect(t, 0)
	checkLive(t, cluster.Kubeconfig, "", "-n", "misspelt").expect(t, 2, `no namespace "misspelt"`)
	checkLive(t, cluster.Kubeconfig, "", "--context", "misspelt").expect(t, 2, "misspelt")

	// The context's namespace is that of a file's objects, as it is for kubectl.
	kubeconfig := writeFile(t, "kubeconfig", kubectl(t, "config", "view", "--raw"))
	kubectl(t, "config", "set-context", "--current", "--namespace", namespace, "--kubeconfig", kubeconfig)
	files := rule("inert", "ratings", failover) + rule("a-new-one", "ratings", failover)
	mended := runWith(t, []string{"KUBECONFIG=" + kubeconfig}, files, binary, "check", "--cluster", "-o", "json", "-")
	// The mended rule keeps its age, so it wins though the new one's name sorts first.
	same(t, []string{"a-new-one shadowed-rule warn"}, summary(t, mended))
}

func TestAUserOfOneNamespace(t *testing.T) {
	namespace := olderThanUs(t)
	kubeconfig, err := cluster.UserKubeconfig(t.Context(), namespace, namespace,
		rbacv1.PolicyRule{APIGroups: []string{"", "discovery.k8s.io", "networking.istio.io"}, Resources: []string{"*"}, Verbs: []string{"get", "list"}})
	must(t, err)
	kubectl(t, "config", "set-context", "--current", "--namespace", namespace, "--kubeconfig", kubeconfig)

	stored := checkLive(t, kubeconfig, "")
	stored.expect(t, 1, "You may not list nodes, so", "black-hole are skipped", "You may not list deployments", "Only the namespace "+namespace)
	same(t, []string{"inert locality-inert deny"}, summary(t, stored))

	// With no nodes known, no locality may be called unknown or empty.
	files := checkLive(t, kubeconfig, rule("hole", "reviews", distribute("{from: kr/a/*, to: {kr/a/*: 50, kr/b/*: 60}}"))+rule("lost", "missing", failover), "-")
	same(t, []string{"hole weight-sum deny", "lost unknown-host warn"}, summary(t, files))

	checkLive(t, kubeconfig, "", "-A").expect(t, 2, "may not list destinationrules in all namespaces")
	checkLive(t, kubeconfig, "", "-n", "default").expect(t, 2, `may not list destinationrules in the namespace "default"`)
	checkLive(t, cluster.Kubeconfig, "", "--as", "nobody").expect(t, 2, "may not list")
	zonewarden(t, "", "explain", "reviews", "--kubeconfig", kubeconfig).expect(t, 0, namespace+"/hole", "You may not list nodes")

	kubectl(t, "label", "namespace", namespace, "zonewarden.io/mode=warn")
	same(t, []string{"inert locality-inert warn"}, summary(t, checkLive(t, kubeconfig, "")))
}

// The same rules get the same words before and after another namespace gains private objects.
func TestAWarningRevealsNothingThatIsNotExported(t *testing.T) {
	ours, theirs := newNamespace(t, "warn"), newNamespace(t, "warn")
	host := "secret." + theirs + ".svc.cluster.local"
	probes := rule("service", host, distribute(`{from: "*", to: {us/a/*: 50, us/b/*: 50}}`)) +
		rule("short", "secret."+theirs, failover) +
		rule("entry", "secret.example.com", "outlierDetection: {maxEjectionPercent: 100}, loadBalancer: {localityLbSetting: {failoverPriority: [app]}}") +
		rule("guess", "reviews."+ours+".svc.cluster.local", distribute(`{from: "*", to: {hidden/a/*: 50, hiden/b/*: 50}}`))
	apply(t, ours, probes)
	probe := func() string {
		return apply(t, ours, strings.ReplaceAll(probes, "metadata: {", "metadata: {labels: {probe: update}, "), "--dry-run=server")
	}
	before := probe()

	addObjects := func(exportTo string) {
		apply(t, theirs, "---\n{apiVersion: v1, kind: Service, metadata: {name: secret, annotations: {networking.istio.io/exportTo: '"+exportTo+"'}}, spec: {ports: [{name: http, port: 8080}]}}\n"+
			istio("DestinationRule", "secret", "host: secret, exportTo: ['"+exportTo+"'], trafficPolicy: {"+failover+"}")+
			istio("ServiceEntry", "secret", "hosts: [secret.example.com], exportTo: ['"+exportTo+"'], resolution: DNS, ports: [{name: tls, number: 443}], "+
				"endpoints: [{address: a.example.com, locality: hidden/a}, {address: b.example.com, locality: hidden/b}]"))
		// In their own namespace the objects show, which proves that the webhook has them.
		must(t, controlplane.Eventually(t.Context(), func() error { return seenBy(t, theirs, exportTo) }))
	}
	setPods(t, theirs, "secret", controlplane.Layout{"kr/a": 1})
	addObjects(".")
	same(t, before, probe())

	addObjects("*")
	must(t, controlplane.Eventually(t.Context(), func() error { return mentions(probe(), "[black-hole]", "[dns-failover-priority]") }))
}

func seenBy(t *testing.T, namespace, exportTo string) error {
	t.Helper()
	own := istio("DestinationRule", "probe-a", "host: secret, exportTo: ['"+exportTo+"'], trafficPolicy: {"+failover+"}") + rule("probe-b", "secret."+namespace, failover) +
		rule("probe-c", "secret.example.com", "outlierDetection: {}, loadBalancer: {localityLbSetting: {failoverPriority: [app]}}")
	return mentions(apply(t, namespace, own, "--dry-run=server"), "[shadowed-rule]", "[unknown-host]", "[dns-failover-priority]")
}

func mentions(text string, words ...string) error {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return fmt.Errorf("no %s in:\n%s", word, text)
		}
	}
	return nil
}

func TestAFolderAppliedInAnyOrderGivesNoWarning(t *testing.T) {
	parts := []string{
		rule("reviews", "reviews", failover) + rule("api", "api.example.com", distribute(`{from: "*", to: {eu/a/*: 50, eu/b/*: 50}}`)),
		"---\n{apiVersion: v1, kind: Service, metadata: {name: reviews}, spec: {ports: [{port: 80}]}}\n" + unspread,
		istio("ServiceEntry", "api", "hosts: [api.example.com], exportTo: [.], resolution: STATIC, ports: [{name: tls, number: 443}], "+
			"endpoints: [{address: 192.0.2.1, locality: eu/a}, {address: 192.0.2.2, locality: eu/b}]"),
	}
	for first := range parts {
		rotated := slices.Concat(parts[first:], parts[:first])
		for range 2 {
			namespace, folder := newNamespace(t, ""), strings.Join(rotated, "")
			same(t, nil, summary(t, checkLive(t, cluster.Kubeconfig, folder, "-n", namespace, "-")))
			same(t, "", apply(t, namespace, folder))
			slices.Reverse(rotated)
		}
	}
}

func TestWeightsThatNoBalancerKeeps(t *testing.T) {
	bare, err := controlplane.Start(t.Context(), controlplane.Options{IstioCRDs: true})
	must(t, err)
	defer bare.Stop()
	written, err := destinationrule.Read(`{"apiVersion": "networking.istio.io/v1", "kind": "DestinationRule", "metadata": {"name": "web"}, "spec": {"host": "*.example.com"}}`)
	must(t, err)
	rows := make([]locality.Row, 1)
	must(t, rows[0].UnmarshalJSON([]byte(`{"from": "*", "to": {"*": 100}}`)))
	_, err = bare.Apply(t.Context(), weights.Apply(written, weights.Plan{{}: rows}))
	must(t, err)
	const warning = "no balancer keeps them"
	checkLive(t, bare.Kubeconfig, "", "--fail-on", "warn").expect(t, 1, warning)

	for age, want := range map[time.Duration]bool{time.Hour: true, 0: false} {
		renewed := time.Now().Add(-age).UTC().Format(metav1.RFC3339Micro)
		_, err = bare.Apply(t.Context(), `{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "zonewarden"}, "spec": {"renewTime": "`+renewed+`"}}`)
		must(t, err)
		same(t, want, strings.Contains(checkLive(t, bare.Kubeconfig, "").Stdout, warning))
	}
}
