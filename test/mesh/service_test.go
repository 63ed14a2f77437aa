package mesh

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/mesh/envoy"
	"github.com/zonewarden/zonewarden/test/mesh/istiod"
	"github.com/zonewarden/zonewarden/test/mesh/proxyless"
	"github.com/zonewarden/zonewarden/test/routes"
)

const (
	namespace      = "default"
	failoverPolicy = "trafficPolicy: {outlierDetection: {consecutive5xxErrors: 5, maxEjectionPercent: 100}}"
)

// service is a Service whose pods answer real requests.
type service struct {
	mesh     *mesh
	name     string
	backends proxyless.Backends
	// zones maps each pod's address to its locality.
	zones map[string]string
}

func (m *mesh) newService(t *testing.T, name string, pods controlplane.Layout) *service {
	t.Helper()
	s := &service{mesh: m, name: name}
	t.Cleanup(func() { must(t, s.backends.Serve()) })
	s.scale(t, "", pods)
	s.serve(t)
	return s
}

func (s *service) host() string {
	return s.name + "." + namespace + ".svc.cluster.local"
}

// scale changes the pods of a version. The servers behind them stay as they are until serve.
func (s *service) scale(t *testing.T, version string, layout controlplane.Layout) {
	t.Helper()
	must(t, s.mesh.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: s.name, Version: version, Pods: layout}))
	var pods corev1.PodList
	must(t, s.mesh.Client.List(t.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels{"app": s.name}))
	s.zones = map[string]string{}
	for _, pod := range pods.Items {
		s.zones[pod.Status.PodIP] = s.mesh.zoneOf(t, &pod)
	}
}

func (s *service) serve(t *testing.T) {
	t.Helper()
	must(t, s.backends.Serve(slices.Collect(maps.Keys(s.zones))...))
}

// applyRule takes the rest of the rule's metadata and spec, each as the inside of a YAML flow mapping.
func (s *service) applyRule(t *testing.T, metadata, spec string) {
	t.Helper()
	s.mesh.apply(t, fmt.Sprintf("apiVersion: networking.istio.io/v1\nkind: DestinationRule\nmetadata: {name: %s, namespace: %s, %s}\nspec: {host: %[1]s, %[4]s}",
		s.name, namespace, metadata, spec))
}

func (s *service) dial(t *testing.T, zone string) *proxyless.Client {
	t.Helper()
	target := fmt.Sprint(s.host(), ":", controlplane.WorkloadPort)
	caller, err := proxyless.Dial(s.mesh.istiod, &s.backends, routes.Caller{Namespace: namespace, Locality: zone}, target)
	must(t, err)
	t.Cleanup(func() { _ = caller.Close() })
	return caller
}

// upstream returns what istiod now tells a sidecar in a zone.
func (s *service) upstream(ctx context.Context, zone, subset string) (*istiod.Upstream, error) {
	upstreams, err := s.mesh.istiod.Upstreams(ctx, routes.Caller{Namespace: namespace, Locality: zone})
	name := routes.ClusterName(s.host(), locality.Scope{Subset: subset, Port: uint32(controlplane.WorkloadPort)})
	if err == nil && upstreams[name] == nil {
		err = fmt.Errorf("istiod has no cluster %s", name)
	}
	return upstreams[name], err
}

// shares returns the part of a zone's traffic that istiod has a sidecar send to each address.
func (s *service) shares(ctx context.Context, zone, subset string) (map[string]float64, error) {
	upstream, err := s.upstream(ctx, zone, subset)
	if err != nil {
		return nil, err
	}
	hosts, err := envoy.Hosts(upstream.Cluster, upstream.Assignment)
	shares := map[string]float64{}
	for _, host := range hosts {
		shares[host.Address] = host.Share
	}
	return shares, err
}

// outcome is what becomes of a demand.
type outcome struct {
	// local is the part that stays in its zone, and hottest the busiest pod's load over the mean.
	local, hottest float64
}

// outcomeOf takes the traffic from each zone to each address.
func (s *service) outcomeOf(traffic map[string]map[string]float64) outcome {
	var result outcome
	received, total := map[string]float64{}, 0.0
	for zone, byAddress := range traffic {
		for address, amount := range byAddress {
			received[address] += amount
			total += amount
			result.hottest = max(result.hottest, received[address])
			if s.zones[address] == zone {
				result.local += amount
			}
		}
	}
	return outcome{local: result.local / total, hottest: result.hottest / total * float64(len(s.zones))}
}

// awaitOutcome waits until istiod's answers keep about the wanted part of a demand local, and
// load no pod more than wanted.
func (s *service) awaitOutcome(t *testing.T, demand map[string]float64, want outcome) outcome {
	t.Helper()
	// The balancer does not write for a gain of under two points, and weights are whole percents.
	const localSlack = 0.03
	var got outcome
	eventually(t, func() error {
		traffic := map[string]map[string]float64{}
		for zone, amount := range demand {
			shares, err := s.shares(t.Context(), zone, "")
			if err != nil {
				return err
			}
			for address := range shares {
				if shares[address] *= amount; s.zones[address] == "" {
					return fmt.Errorf("istiod still lists %s", address)
				}
			}
			traffic[zone] = shares
		}
		if got = s.outcomeOf(traffic); math.Abs(got.local-want.local) <= localSlack && got.hottest <= want.hottest+routes.Tolerance {
			return nil
		}
		return fmt.Errorf("%s has %+v, want %+v", s.name, got, want)
	})
	return got
}

// warmUp waits until a caller is connected to all the pods that istiod gives it, and uses no other.
func (s *service) warmUp(t *testing.T, caller *proxyless.Client, zone string) {
	t.Helper()
	shares, err := s.shares(t.Context(), zone, "")
	must(t, err)
	unreached := maps.Clone(shares)
	eventually(t, func() error {
		tally := caller.Call(t.Context(), 500)
		for address := range tally.Answered {
			if delete(unreached, address); shares[address] == 0 {
				return fmt.Errorf("calls from %s reach %s", zone, address)
			}
		}
		if len(unreached) > 0 {
			return fmt.Errorf("calls from %s have not reached %v; the last error is %w", zone, unreached, tally.LastError)
		}
		return nil
	})
}
