package chart_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestRendersTheSameWithNoBundle(t *testing.T) {
	for name, values := range variants {
		manifest := render(t, values)
		if diff := cmp.Diff(manifest, render(t, values)); diff != "" {
			t.Errorf("%s: two renders differ:\n%s", name, diff)
		}
		if strings.Contains(manifest, "caBundle") {
			t.Errorf("%s: a caBundle is rendered, which an upgrade would write over the live one", name)
		}
	}
}

func TestPodsRollOnlyWhenTheirConfigurationChanges(t *testing.T) {
	before := serverPod(t, `{}`)
	for values, rolls := range map[string]bool{
		`rules: {ejection-cap: deny}`: true,
		`balancer: {settle: 1m}`:      true,
		`alerts: {enabled: true}`:     false,
		`replicaCount: 3`:             false,
	} {
		if changed := !cmp.Equal(before, serverPod(t, values)); changed != rolls {
			t.Errorf("%s: the pod template changed: %t, want %t", values, changed, rolls)
		}
	}
}

func TestGoMemoryLimitFollowsTheContainers(t *testing.T) {
	for values, want := range map[string]string{
		`resources: {limits: {memory: 100Mi}}`: "94371840",
		`resources: {limits: {memory: 2.5Gi}}`: "2415919104",
		`resources: {limits: {memory: 1G}}`:    "900000000",
		`resources: {limits: null}`:            "",
		`resources: null`:                      "",
	} {
		var got string
		for _, variable := range serverPod(t, values).Spec.Containers[0].Env {
			if variable.Name == "GOMEMLIMIT" {
				got = variable.Value
			}
		}
		if got != want {
			t.Errorf("%s: GOMEMLIMIT is %q, want %q", values, got, want)
		}
	}
}

func TestGracePeriodOutlastsTheDrain(t *testing.T) {
	if got := *serverPod(t, `server: {drain: 1m30s}`).Spec.TerminationGracePeriodSeconds; got != 120 {
		t.Errorf("the grace period is %d s, want 120", got)
	}
}

func TestServiceSelectsServersOnly(t *testing.T) {
	const values = `podLabels: {app.kubernetes.io/component: mine}`
	manifest := render(t, values)
	selector := labels.SelectorFromSet(find[corev1.Service](t, manifest, "Service").Spec.Selector)
	if !selector.Matches(labels.Set(serverPod(t, values).Labels)) {
		t.Error("the Service misses the server's pods")
	}
	if selector.Matches(labels.Set(find[batchv1.Job](t, manifest, "Job").Spec.Template.Labels)) {
		t.Error("the Service would send reviews to the release Job")
	}
}

func TestNetworkPolicy(t *testing.T) {
	manifest := render(t, `networkPolicy: {enabled: true, metricsFrom: [{namespaceSelector: {}}]}`)
	policy := find[networkingv1.NetworkPolicy](t, manifest, "NetworkPolicy").Spec
	for _, pod := range []corev1.PodTemplateSpec{serverPod(t, `{}`), find[batchv1.Job](t, manifest, "Job").Spec.Template} {
		if !labels.SelectorFromSet(policy.PodSelector.MatchLabels).Matches(labels.Set(pod.Labels)) {
			t.Errorf("the policy misses the pod with labels %s", pod.Labels)
		}
	}
	peers := map[string]int{}
	for _, rule := range policy.Ingress {
		peers[rule.Ports[0].Port.String()] = len(rule.From)
	}
	if diff := cmp.Diff(map[string]int{"10250": 0, "8080": 1}, peers); diff != "" {
		t.Errorf("peers by port:\n%s", diff)
	}
	if slices.Contains(policy.PolicyTypes, networkingv1.PolicyTypeEgress) {
		t.Error("with no egress rules, the policy would cut the pods off from the API server")
	}
}

func TestHostNetwork(t *testing.T) {
	pod := serverPod(t, `{hostNetwork: true, ports: {webhook: 10260}}`).Spec
	if !pod.HostNetwork || pod.DNSPolicy != corev1.DNSClusterFirstWithHostNet {
		t.Errorf("hostNetwork is %t and dnsPolicy %q", pod.HostNetwork, pod.DNSPolicy)
	}
	if args := strings.Join(pod.Containers[0].Args, " "); !strings.Contains(args, "--webhook-addr=:10260") {
		t.Errorf("the arguments are %s", args)
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for values, want := range map[string]string{
		`replicas: 3`:                                  "replicas",
		`mode: off`:                                    "/mode",
		`mode: null`:                                   "mode",
		`rules: {wieght-sum: warn}`:                    "wieght-sum",
		`rules: {weight-sum: block}`:                   "/rules/weight-sum",
		`exemptable: [nothing]`:                        "/exemptable/0",
		`excludedNamespaces: ["kube-*"]`:               "/excludedNamespaces/0",
		`spread: {zoneMaxSkew: 0}`:                     "/spread/zoneMaxSkew",
		`spread: {zoneKey: "a b"}`:                     "/spread/zoneKey",
		`audit: {interval: 60}`:                        "/audit/interval",
		`balancer: {maxOverloadPercent: 2.5}`:          "/balancer/maxOverloadPercent",
		`balancer: {prometheus: {url: prometheus}}`:    "/balancer/prometheus/url",
		`balancer: {prometheus: {token: x}}`:           "token",
		`server: {namespace: other}`:                   "namespace",
		`server: {certificate: {caLifetime: 365d}}`:    "/server/certificate/caLifetime",
		`tls: {mode: secret}`:                          "/tls/secretName",
		`tls: {secretName: mine}`:                      "/tls/secretName",
		`tls: {issuerRef: {name: mine}}`:               "/tls/issuerRef",
		`prometheusCredentials: {tokenKey: token}`:     "/prometheusCredentials/secretName",
		`prometheusCredentials: {secretName: mine}`:    "/prometheusCredentials/secretName",
		`resources: {limits: {memory: 256m}}`:          "/resources/limits/memory",
		`ports: {webhook: 443}`:                        "/ports/webhook",
		`ports: {health: 8080}`:                        "must differ",
		`{hostNetwork: true, ports: {webhook: 10250}}`: "10250 is the kubelet's",
		`{prometheusCredentials: {secretName: s, caKey: k}, balancer: {prometheus: {caFile: /f}}}`: "not both",
	} {
		_, err := tryRender(t, values)
		if err == nil {
			t.Errorf("%s: accepted", values)
		} else if _, message, _ := strings.Cut(err.Error(), "Error:"); !strings.Contains(message, want) {
			t.Errorf("%s: got %s, want a mention of %q", values, message, want)
		}
	}
}
