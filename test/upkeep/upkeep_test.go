// Package upkeep_test shows a replica through what happens to it over months: tenants come and go, and its rights
// are taken away and given back.
package upkeep_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

type site struct {
	*controlplane.Cluster
	release *install.Release
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestUpkeep(t *testing.T) {
	cluster, err := controlplane.Start(t.Context(), controlplane.Options{IstioCRDs: true, Controllers: true})
	must(t, err)
	t.Cleanup(cluster.Stop)
	must(t, cluster.AddNodes(t.Context(), oneAnd(1)))
	must(t, cluster.AddNamespace(t.Context(), "istio-system", nil))
	release, err := install.Start(t.Context(), cluster, "replicaCount: 1\nbalancer: {settle: 1s}\naudit: {interval: 1s}")
	must(t, err)
	t.Cleanup(release.Stop)
	s := site{cluster, release}
	t.Run("deleted namespaces leave nothing behind", s.testDeletedNamespaces)
	t.Run("revoked rights", s.testRevokedRights)
	if t.Failed() {
		t.Log(release.Logs())
	}
}

// oneAnd has one in the first zone, and a number in each of the other two.
func oneAnd(others int) controlplane.Layout {
	return controlplane.Layout{"eu/a": 1, "eu/b": others, "eu/c": others}
}

const balancedRule = `{apiVersion: networking.istio.io/v1, kind: DestinationRule,
metadata: {name: web, labels: {zonewarden.io/balance: enabled}},
spec: {host: web, trafficPolicy: {outlierDetection: {maxEjectionPercent: 100}}}}`

// addTenant makes a namespace with a balanced rule of its own, and a service whose rule is generated.
func (s site) addTenant(t *testing.T, namespace string) {
	t.Helper()
	must(t, s.AddNamespace(t.Context(), namespace, map[string]string{"zonewarden.io/balance": "enabled"}))
	_, err := s.Apply(t.Context(), "---\n"+balancedRule, "-n", namespace)
	must(t, err)
	s.setPods(t, namespace, "web", oneAnd(2))
	s.setPods(t, namespace, "api", oneAnd(1))
}

func (s site) setPods(t *testing.T, namespace, name string, pods controlplane.Layout) {
	t.Helper()
	must(t, s.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: name, Pods: pods}))
}

// awaitRules waits for a number of rules in the cluster, and for how many of them hold weights.
func (s site) awaitRules(t *testing.T, rules, weighted int) {
	t.Helper()
	must(t, controlplane.Eventually(t.Context(), func() error {
		output, err := s.Kubectl(t.Context(), "get", "destinationrules", "--all-namespaces", "-o", "json")
		items := gjson.Get(output.Stdout, "items")
		rows := items.Get("#.spec.trafficPolicy.loadBalancer.localityLbSetting.distribute")
		if err == nil && (len(items.Array()) != rules || len(rows.Array()) != weighted) {
			err = fmt.Errorf("want %d rules, %d with weights; got %s", rules, weighted, items.Get("#.metadata.name"))
		}
		return err
	}))
}

func (s site) awaitMetric(t *testing.T, name string, holds func(value float64) bool) {
	t.Helper()
	must(t, controlplane.Eventually(t.Context(), func() error {
		value, err := s.release.Metric(t.Context(), name, nil)
		if err == nil && !holds(value) {
			err = fmt.Errorf("%s is %v", name, value)
		}
		return err
	}))
}

func (s site) testDeletedNamespaces(t *testing.T) {
	const rounds, tenants = 3, 4
	var goroutines float64
	for round := range rounds {
		deletion := []string{"delete", "namespace", "--wait=false"}
		for tenant := range tenants {
			namespace := fmt.Sprintf("tenant-%d-%d", round, tenant)
			s.addTenant(t, namespace)
			deletion = append(deletion, namespace)
		}
		s.awaitRules(t, 2*tenants, tenants)
		_, err := s.Kubectl(t.Context(), deletion...)
		must(t, err)
		// A namespace's pods go first, and there is no kubelet to end them.
		_, err = s.Kubectl(t.Context(), "delete", "pods", "--all", "--all-namespaces", "--force", "--wait=false")
		must(t, err)
		s.awaitRules(t, 0, 0)
		if round == 0 {
			goroutines, err = s.release.Metric(t.Context(), "go_goroutines", nil)
			must(t, err)
		}
	}
	// One goroutine left by each later tenant would be twice this allowance.
	s.awaitMetric(t, "go_goroutines", func(now float64) bool { return now > 0 && now <= goroutines+tenants })
	must(t, controlplane.Eventually(t.Context(), func() error {
		samples, err := s.release.Replicas()[0].Metrics(t.Context())
		for _, sample := range samples {
			if series := sample.Metric.String(); strings.Contains(series, "tenant-") {
				return fmt.Errorf("the series %s is left", series)
			}
		}
		return err
	}))
}

func (s site) testRevokedRights(t *testing.T) {
	s.addTenant(t, "shop")
	s.awaitRules(t, 2, 1)
	binding, err := s.Kubectl(t.Context(), "get", "clusterrolebinding", install.Name, "-o", "json")
	must(t, err)
	_, err = s.Kubectl(t.Context(), "delete", "clusterrolebinding", install.Name)
	must(t, err)

	// Open watches outlive the right to start them, so the balancer sees the change and cannot write it.
	s.setPods(t, "shop", "api", oneAnd(4))
	s.awaitMetric(t, "zonewarden_balancer_write_errors_total", func(errors float64) bool { return errors > 0 })
	s.awaitRules(t, 2, 1)
	_, err = s.Kubectl(t.Context(), "apply", "-n", "shop", "-f", controlplane.RepoPath("examples", "denied", "weight-sum.yaml"))
	if err == nil || !strings.Contains(err.Error(), "[weight-sum]") {
		t.Errorf("a faulty rule got %v", err)
	}

	restored := gjson.Get(binding.Stdout, `{apiVersion,kind,"metadata":{metadata.name},roleRef,subjects}`)
	_, err = s.Apply(t.Context(), restored.Raw)
	must(t, err)
	s.awaitRules(t, 2, 2)
}
