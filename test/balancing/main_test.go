// Package balancing_test shows the balancer and the audit at work on a real API server.
package balancing_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

const values = "replicaCount: 1\nserver: {drain: 1s}\nbalancer: {settle: 1s}\naudit: {interval: 1s}\n"

var (
	cluster *controlplane.Cluster
	release *install.Release
)

func TestMain(m *testing.M) {
	if err := run(context.Background(), m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, m *testing.M) (err error) {
	if cluster, err = controlplane.Start(ctx, controlplane.Options{IstioCRDs: true}); err != nil {
		return err
	}
	defer cluster.Stop()
	if err := cluster.AddNodes(ctx, controlplane.Layout{"eu/a": 1, "eu/b": 1, "eu/c": 1, "/lone": 1}); err != nil {
		return err
	}
	if release, err = install.Start(ctx, cluster, values); err != nil {
		return err
	}
	defer release.Stop()
	if m.Run() != 0 {
		err = errors.New(release.Logs())
	}
	return errors.Join(err, release.LoggedFaults())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is one test's namespace, in which the Service and the rule are both called "web".
type site struct {
	*testing.T
	namespace string
}

func newSite(t *testing.T) site {
	s := site{t, "test-" + strings.ToLower(rand.Text()[:8])}
	must(t, cluster.AddNamespace(t.Context(), s.namespace, nil))
	return s
}

func inZones(a, b, c int) controlplane.Layout {
	return controlplane.Layout{"eu/a": a, "eu/b": b, "eu/c": c}
}

func (s site) setPods(version string, pods controlplane.Layout) {
	s.Helper()
	must(s.T, cluster.SetWorkload(s.Context(), controlplane.Workload{Namespace: s.namespace, Name: "web", Version: version, Pods: pods}))
}

func (s site) send(manifest string, args ...string) error {
	_, err := cluster.KubectlWithInput(s.Context(), manifest, append(args, "-f", "-", "-n", s.namespace)...)
	return err
}

func (s site) apply(manifest string, flags ...string) {
	s.Helper()
	must(s.T, s.send(manifest, append([]string{"apply"}, flags...)...))
}

func (s site) kubectl(args ...string) string {
	s.Helper()
	output, err := cluster.Kubectl(s.Context(), append(args, "-n", s.namespace)...)
	must(s.T, err)
	return output.Stdout
}

func (s site) eventually(check func() error) {
	s.Helper()
	must(s.T, controlplane.Eventually(s.Context(), check))
}

func (s site) stored() *destinationrule.Rule {
	s.Helper()
	rule, err := weights.ReadStripped(s.kubectl("get", "destinationrule", "web", "-o", "json", "--show-managed-fields"))
	must(s.T, err)
	return rule
}

// traffic routes even demand by the stored rule, as Istio would.
func traffic(rule *destinationrule.Rule, scope locality.Scope, pods controlplane.Layout) locality.Traffic {
	var callers []locality.Caller
	var endpoints []locality.Endpoints
	for _, zone := range []string{"eu/a", "eu/b", "eu/c"} {
		callers = append(callers, locality.Caller{Locality: locality.Parse(zone), Demand: 1})
		endpoints = append(endpoints, locality.Endpoints{Locality: locality.Parse(zone), Ready: int64(pods[zone])})
	}
	policy, _ := rule.Spec.PolicyFor(scope)
	routing := policy.Routing(locality.Defaults{})
	return routing.Traffic(callers, endpoints)
}

// awaitBalanced waits until a scope keeps the cap, and about as much local as it should.
func (s site) awaitBalanced(scope locality.Scope, pods controlplane.Layout, localPercent float64) {
	s.Helper()
	s.eventually(func() error {
		rule := s.stored()
		got := traffic(rule, scope, pods)
		if rule.Annotations.Weights == "" || got.Hottest > 1.2001 || got.Failed > 0 || math.Abs(100*got.Local-localPercent) > 1.5 {
			return fmt.Errorf("%v: hottest %.2f, local %.1f%%, failed %.2f under %s", scope, got.Hottest, 100*got.Local, got.Failed, rule.SpecJSON)
		}
		return nil
	})
}

// awaitAsWritten waits until the rule holds exactly a spec, and no trace of the balancer.
func (s site) awaitAsWritten(spec string) {
	s.Helper()
	s.eventually(func() error {
		rule := s.stored()
		if !jsonread.Same(rule.SpecJSON, spec) || rule.Annotations.Weights != "" || weights.OwnedBy(rule, "zonewarden") {
			return fmt.Errorf("want the spec %s, got %s", spec, rule.JSON)
		}
		return nil
	})
}

func (s site) events(reason string) []corev1.Event {
	s.Helper()
	var events corev1.EventList
	must(s.T, cluster.Client.List(s.Context(), &events, client.InNamespace(s.namespace), client.MatchingFields{"reason": reason}))
	return events.Items
}

func (s site) awaitEvent(reason, words string) {
	s.Helper()
	s.eventually(func() error {
		for _, event := range s.events(reason) {
			if strings.Contains(event.Message, words) {
				return nil
			}
		}
		return fmt.Errorf("no %s Event says %q: %v", reason, words, s.kubectl("get", "events"))
	})
}

func (s site) awaitMetric(name string, labels map[string]string, want float64) {
	s.Helper()
	labels["namespace"] = s.namespace
	s.eventually(func() error {
		got, err := release.Metric(s.Context(), name, labels)
		if err == nil && math.Abs(got-want) > 0.015 {
			err = fmt.Errorf("%s%v is %v, want %v", name, labels, got, want)
		}
		return err
	})
}

const (
	outlier   = `"outlierDetection":{"consecutive5xxErrors":5,"maxEjectionPercent":100}`
	plainSpec = `{"host":"web","trafficPolicy":{` + outlier + `}}`
	// fullSpec has a port entry, a subset that inherits everything, and one with its own balancer.
	fullSpec = `{"host":"web","trafficPolicy":{"loadBalancer":{"simple":"LEAST_REQUEST"},` + outlier + `,
		"portLevelSettings":[{"port":{"number":8080},"loadBalancer":{"simple":"RANDOM"},` + outlier + `}]},
		"subsets":[{"name":"stable","labels":{"version":"stable"}},
		{"name":"canary","labels":{"version":"canary"},"trafficPolicy":{"loadBalancer":{"simple":"ROUND_ROBIN"}}}]}`
)

func manifest(metadata, spec string) string {
	return gjson.Get(`{"apiVersion":"networking.istio.io/v1","kind":"DestinationRule","metadata":{`+metadata+`},"spec":`+spec+`}`, "@ugly").Raw
}

func balanced(spec string) string {
	return manifest(`"name":"web","labels":{"zonewarden.io/balance":"enabled"}`, spec)
}
