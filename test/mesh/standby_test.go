package mesh

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/mesh/envoy"
	"github.com/zonewarden/zonewarden/test/mesh/proxyless"
)

// With the balancer stopped, the rows alone have to keep every caller served, as failover would.
func TestWeightsOutlastAnyLossInARegion(t *testing.T) {
	t.Parallel()
	pods := controlplane.Layout{"eu/a": 1, "eu/b": 3, "eu/c": 3, "us/a": 1}
	zones := slices.Sorted(maps.Keys(pods))
	m := startMesh(t, controlplane.Layout{"eu/a": 1, "eu/b": 1, "eu/c": 1, "us/a": 1})
	release := m.install(t, values(""))
	s := m.newService(t, "shop", pods)
	s.applyRule(t, balanceLabel, failoverPolicy)
	eventually(t, func() error {
		shares, err := s.shares(t.Context(), "eu/b", "")
		if err == nil && len(shares) != len(s.zones) {
			err = fmt.Errorf("want a share for every pod, got %v", shares)
		}
		return err
	})
	eventually(t, func() error {
		upstream, err := s.upstream(t.Context(), "eu/b", "")
		if err == nil && upstream.Cluster.GetCommonLbConfig().GetLocalityWeightedLbConfig() == nil {
			err = fmt.Errorf("there are no weights yet: %v", upstream.Cluster)
		}
		return err
	})
	release.Stop()

	losses := [][]string{{"us/a"}, {"eu/a"}, {"eu/b"}, {"eu/c"}, {"eu/a", "eu/b"}, {"eu/a", "eu/c"}, {"eu/b", "eu/c"}, threeZones}
	for _, lost := range losses {
		for _, from := range zones {
			s.checkServedWithEjected(t, from, lost)
		}
	}

	callers := map[string]*proxyless.Client{}
	for _, zone := range zones {
		callers[zone] = s.dial(t, zone)
	}
	for _, lost := range losses {
		left := maps.Clone(pods)
		for _, zone := range lost {
			left[zone] = 0
		}
		s.scale(t, "", left)
		s.serve(t)
		for zone, caller := range callers {
			// Calls fail until the caller has heard from istiod. With no host in its row, they would go on failing.
			eventually(t, func() error {
				if tally := caller.Call(t.Context(), 200); tally.Failed > 0 {
					return fmt.Errorf("without %v, %d calls from %s fail: %w", lost, tally.Failed, zone, tally.LastError)
				}
				return nil
			})
		}
	}
}

// checkServedWithEjected takes istiod's endpoints, and ejects those of some zones as Envoy would.
func (s *service) checkServedWithEjected(t *testing.T, from string, ejected []string) {
	t.Helper()
	upstream, err := s.upstream(t.Context(), from, "")
	must(t, err)
	for _, group := range upstream.Assignment.GetEndpoints() {
		if slices.Contains(ejected, group.GetLocality().GetRegion()+"/"+group.GetLocality().GetZone()) {
			for _, endpoint := range group.GetLbEndpoints() {
				endpoint.HealthStatus = corev3.HealthStatus_UNHEALTHY
			}
		}
	}
	hosts, err := envoy.Hosts(upstream.Cluster, upstream.Assignment)
	must(t, err)
	if len(hosts) == 0 {
		t.Errorf("with %v ejected, calls from %s have no host", ejected, from)
	}
}
