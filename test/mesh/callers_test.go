package mesh

import (
	"fmt"
	"math"
	"testing"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

// httpRouteCRD has the name and version of the Gateway API's, and takes any spec.
const httpRouteCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: httproutes.gateway.networking.k8s.io, annotations: {api-approved.kubernetes.io: "unapproved, for a test"}}
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: {kind: HTTPRoute, plural: httproutes}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// TestDemandFromTheCluster has nodes 6/3/1 and a service at 4/4/4, and adds ever better evidence of its callers.
func TestDemandFromTheCluster(t *testing.T) {
	t.Parallel()
	m := &measured{mesh: startCluster(t, controlplane.Options{}, inThreeZones(6, 3, 1))}
	m.release = m.install(t, values("prometheus: {hold: 0s}"))
	s := m.newService(t, "shop", inThreeZones(4, 4, 4))
	kubectl := func(args ...string) {
		eventually(t, func() error {
			_, err := m.Kubectl(t.Context(), args...)
			return err
		})
	}
	addProxies := func(name string, pods controlplane.Layout, labels ...string) {
		must(t, m.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: name, Pods: pods}))
		kubectl(append([]string{"label", "--overwrite", "pods", "--selector=app=" + name, "security.istio.io/tlsMode=istio"}, labels...)...)
	}
	want := func(source string, local float64) {
		t.Helper()
		m.awaitSource(t, s, source)
		eventually(t, func() error {
			got, err := m.release.Metric(t.Context(), "zonewarden_balancer_local_ratio", map[string]string{"name": s.name})
			if err == nil && math.Abs(got-local) > 0.02 {
				return fmt.Errorf("with demand from %s, %.3f stays local, want %.2f", source, got, local)
			}
			return err
		})
	}

	addProxies("web", inThreeZones(4, 4, 4))
	s.applyRule(t, balanceLabel, failoverPolicy)
	want("mesh", 1)

	// A zone may take 40% of all traffic.
	addProxies("ingress", inThreeZones(1, 1, 0), "istio=ingress")
	m.apply(t, `{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: public, namespace: default}, spec: {selector: {istio: ingress}}}`)
	m.apply(t, `{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: shop, namespace: default},
  spec: {hosts: [shop.example], gateways: [public], http: [{route: [{destination: {host: shop}}]}]}}`)
	want("gateways", 0.79)

	addProxies("api", inThreeZones(0, 0, 1), "gateway.networking.k8s.io/gateway-name=api")
	m.apply(t, httpRouteCRD)
	eventually(t, func() error {
		_, err := m.Apply(t.Context(), `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: shop, namespace: default},
  spec: {parentRefs: [{name: api}], rules: [{backendRefs: [{name: shop, port: 8080}]}]}}`)
		return err
	})
	want("gateways", 1)

	addProxies("waypoint", inThreeZones(1, 0, 0), "gateway.networking.k8s.io/gateway-name=waypoint")
	kubectl("label", "--overwrite", "service", s.name, "istio.io/use-waypoint=waypoint")
	want("waypoint", 0.4)

	if fallbacks := m.events(t, s, "DemandFallback"); fallbacks > 0 {
		t.Errorf("%d Events report a fallback, though no source was set up", fallbacks)
	}
}
