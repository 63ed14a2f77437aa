package neighbours

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

const (
	values = "replicaCount: 1\nserver: {drain: 1s}\nbalancer: {settle: 1s}\n"

	webRule = `
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: web, namespace: shop, labels: {zonewarden.io/balance: enabled}}
spec:
  host: web
  trafficPolicy: {outlierDetection: {consecutive5xxErrors: 5, maxEjectionPercent: 100}}
  subsets: [{name: stable, labels: {version: v1}}, {name: canary, labels: {version: v2}}]`

	webDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: front, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: front}}
  template:
    metadata: {labels: {app: front}}
    spec: {containers: [{name: front, image: example.com/front:1}]}`
)

var (
	zones = []string{"eu/a", "eu/b", "eu/c"}
	// versions lie so that the service and each subset need other weights.
	versions = map[string]controlplane.Layout{"v1": {"eu/a": 1, "eu/b": 4, "eu/c": 4}, "v2": {"eu/a": 1, "eu/b": 4}}
)

// site is a cluster with the Service shop/web.
type site struct {
	*testing.T
	*controlplane.Cluster
	release *install.Release
}

func newSite(t *testing.T, options controlplane.Options) *site {
	t.Helper()
	options.IstioCRDs = true
	cluster, err := controlplane.Start(t.Context(), options)
	s := &site{T: t, Cluster: cluster}
	s.must(err)
	t.Cleanup(cluster.Stop)
	s.release = install.New(cluster)
	t.Cleanup(func() {
		s.release.Stop()
		if t.Failed() {
			t.Log(s.release.Logs())
		}
	})
	s.must(s.AddNodes(t.Context(), controlplane.Layout{"eu/a": 1, "eu/b": 1, "eu/c": 1}))
	s.must(s.AddNamespace(t.Context(), "istio-system", nil))
	s.must(s.AddNamespace(t.Context(), "shop", nil))
	for version, pods := range versions {
		s.setPods("web", version, pods)
	}
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) eventually(check func() error) {
	s.Helper()
	s.must(controlplane.Eventually(s.Context(), check))
}

func (s *site) setPods(name, version string, pods controlplane.Layout) {
	s.Helper()
	s.must(s.SetWorkload(s.Context(), controlplane.Workload{Namespace: "shop", Name: name, Version: version, Pods: pods}))
}

func (s *site) kubectl(args ...string) string {
	s.Helper()
	output, err := s.Kubectl(s.Context(), args...)
	s.must(err)
	return output.Stdout
}

func (s *site) apply(manifest string) {
	s.Helper()
	_, err := s.Apply(s.Context(), manifest)
	s.must(err)
}

func (s *site) object(manifest string) *unstructured.Unstructured {
	s.Helper()
	object := &unstructured.Unstructured{}
	s.must(yaml.Unmarshal([]byte(manifest), object))
	return object
}

func (s *site) rule(name string) *destinationrule.Rule {
	s.Helper()
	rule, err := weights.ReadStripped(s.kubectl("get", "destinationrule", name, "-n", "shop", "-o", "json"))
	s.must(err)
	return rule
}

// awaitRows waits until a rule holds this many sets of weights, and all that its mark lists.
func (s *site) awaitRows(name string, want int) {
	s.Helper()
	s.eventually(func() error {
		if rule := s.rule(name); strings.Count(rule.SpecJSON, `"distribute"`) != want || rule.Tampered {
			return fmt.Errorf("want %d sets of weights in %s", want, rule.JSON)
		}
		return nil
	})
}

// stranded returns an error if a caller in some zone cannot reach a subset that has these pods.
func stranded(rule *destinationrule.Rule, subset string, pods controlplane.Layout) error {
	var callers []locality.Caller
	var endpoints []locality.Endpoints
	for _, zone := range zones {
		callers = append(callers, locality.Caller{Locality: locality.Parse(zone), Demand: 1})
		if pods[zone] > 0 {
			endpoints = append(endpoints, locality.Endpoints{Locality: locality.Parse(zone), Ready: int64(pods[zone])})
		}
	}
	policy, _ := rule.Spec.PolicyFor(locality.Scope{Subset: subset})
	routing := policy.Routing(locality.Defaults{})
	if failed := routing.Traffic(callers, endpoints).Failed; failed > 0 {
		return fmt.Errorf("%.0f%% of calls to %s fail with pods %v under %s", 100*failed, subset, pods, rule.SpecJSON)
	}
	return nil
}
