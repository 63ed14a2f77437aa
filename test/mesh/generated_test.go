package mesh

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
	"github.com/zonewarden/zonewarden/test/routes"
)

// unruled is the Service "web" of a namespace, which has no rule of the user's own.
type unruled struct {
	namespace string
	// template is the rule that it gets its settings from, if it is in that namespace.
	template string
	// generatedIn is where its rule belongs.
	generatedIn string
}

const flaggerOwner = `ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, uid: "1", controller: true}]`

var unruledServices = []unruled{
	{"plain", "", "istio-system"},
	{"wild", ruleManifest("wild", "all", "", `host: "*.wild.svc.cluster.local", trafficPolicy: {connectionPool: {tcp: {maxConnections: 8}}}`), "wild"},
	{"flagger", ruleManifest("flagger", "web", flaggerOwner, "host: web"), "flagger"},
	{"flagger-tls", ruleManifest("flagger-tls", "web", flaggerOwner, "host: web, trafficPolicy: {tls: {mode: DISABLE}}"), "flagger-tls"},
}

func ruleManifest(namespace, name, metadata, spec string) string {
	return fmt.Sprintf("apiVersion: networking.istio.io/v1\nkind: DestinationRule\nmetadata: {name: %s, namespace: %s, %s}\nspec: {%s}",
		name, namespace, metadata, spec)
}

func meshWide(maxConnections int) string {
	settings := fmt.Sprintf("tls: {mode: ISTIO_MUTUAL}, connectionPool: {tcp: {maxConnections: %d}}, loadBalancer: {simple: RANDOM}", maxConnections)
	return ruleManifest("istio-system", "default", "", fmt.Sprintf(`host: "*.local", subsets: [{name: all, labels: {app: web}}],
  trafficPolicy: {%s, portLevelSettings: [{port: {number: %d}, %[1]s}]}`, settings, controlplane.WorkloadPort))
}

// clusters returns the service's Envoy clusters, for a caller in its own namespace and for one in another.
func (u unruled) clusters(t *testing.T, m *mesh) map[string]*clusterv3.Cluster {
	t.Helper()
	clusters := map[string]*clusterv3.Cluster{}
	for _, from := range []string{u.namespace, "default"} {
		upstreams, err := m.istiod.Upstreams(t.Context(), routes.Caller{Namespace: from, Locality: "eu/a"})
		must(t, err)
		for name, upstream := range upstreams {
			if strings.HasSuffix(name, "|"+u.host()) {
				clusters[from+" "+name] = upstream.Cluster
			}
		}
	}
	return clusters
}

func (u unruled) host() string {
	return "web." + u.namespace + ".svc.cluster.local"
}

// await waits until each of the service's clusters is as wanted.
func (u unruled) await(t *testing.T, m *mesh, what string, wanted func(*clusterv3.Cluster) bool) map[string]*clusterv3.Cluster {
	t.Helper()
	var clusters map[string]*clusterv3.Cluster
	eventually(t, func() error {
		clusters = u.clusters(t, m)
		for name, cluster := range clusters {
			if !wanted(cluster) {
				return fmt.Errorf("want %s, but %s is %v", what, name, cluster)
			}
		}
		if len(clusters) == 0 {
			return fmt.Errorf("istiod does not know %s", u.host())
		}
		return nil
	})
	return clusters
}

func ejects(cluster *clusterv3.Cluster) bool { return cluster.GetOutlierDetection() != nil }

func limitedTo(connections uint32) func(*clusterv3.Cluster) bool {
	return func(cluster *clusterv3.Cluster) bool {
		return cluster.GetCircuitBreakers().GetThresholds()[0].GetMaxConnections().GetValue() == connections
	}
}

func (m *mesh) awaitGenerated(t *testing.T, want ...unruled) {
	t.Helper()
	eventually(t, func() error {
		output, err := m.Kubectl(t.Context(), "get", "destinationrules", "-A", "-l", "app.kubernetes.io/managed-by=zonewarden",
			"-o", `jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name} {end}`)
		for _, u := range want {
			if name := u.generatedIn + "/zonewarden-web." + u.namespace; !strings.Contains(output.Stdout, name+" ") {
				return fmt.Errorf("%s is not among %s", name, output.Stdout)
			}
		}
		if len(strings.Fields(output.Stdout)) != len(want) {
			return fmt.Errorf("want %d generated rules, got %s", len(want), output.Stdout)
		}
		return err
	})
}

// TestGeneratedRules tells one story, so each part starts from the state that the one before has left.
func TestGeneratedRules(t *testing.T) {
	t.Parallel()
	m := startMesh(t, inThreeZones(1, 1, 1))
	release := m.install(t, values(""))
	kubectl := func(args ...string) {
		t.Helper()
		_, err := m.Kubectl(t.Context(), args...)
		must(t, err)
	}
	plain := unruledServices[0]
	for _, u := range unruledServices {
		must(t, m.AddNamespace(t.Context(), u.namespace, nil))
		must(t, m.SetWorkload(t.Context(), controlplane.Workload{Namespace: u.namespace, Name: "web", Pods: inThreeZones(1, 4, 4)}))
		if u.template != "" {
			m.apply(t, u.template)
		}
	}
	// istiod reads rules in order, so it has them all once it has this one.
	m.apply(t, meshWide(7))
	plain.await(t, m, "the mesh-wide rule", limitedTo(7))

	t.Run("only locality and outlier detection change", func(t *testing.T) {
		for _, u := range unruledServices {
			before := u.clusters(t, m)
			kubectl("label", "namespace", u.namespace, "zonewarden.io/balance=enabled")
			after := u.await(t, m, "outlier detection", ejects)
			if diff := cmp.Diff(before, after, protocmp.Transform(),
				protocmp.IgnoreFields(&clusterv3.Cluster{}, "outlier_detection"),
				protocmp.IgnoreFields(&clusterv3.Cluster_CommonLbConfig{}, "locality_weighted_lb_config", "healthy_panic_threshold"),
				// It names the rule.
				protocmp.IgnoreFields(&clusterv3.Cluster{}, "metadata")); diff != "" {
				t.Errorf("%s (-before +after):\n%s", u.namespace, diff)
			}
			eventually(t, func() error {
				tables, err := m.tables(t.Context(), routes.Caller{Namespace: "default", Locality: "eu/a"}, nil)
				name := routes.ClusterName(u.host(), locality.Scope{Port: uint32(controlplane.WorkloadPort)})
				// One pod of nine may take 1.2/9 of all traffic, which is 40% of its zone's.
				if local := tables[u.host()][name][routes.Group(locality.Parse("eu/a"), "")]; err == nil && (local < 0.35 || local > 0.401) {
					return fmt.Errorf("%s keeps %.2f of zone a's traffic there", u.namespace, local)
				}
				return err
			})
		}
		m.awaitGenerated(t, unruledServices...)
	})

	t.Run("a change of the wildcard rule is followed", func(t *testing.T) {
		m.apply(t, meshWide(9))
		plain.await(t, m, "the new limit", func(c *clusterv3.Cluster) bool { return limitedTo(9)(c) && ejects(c) })
	})

	t.Run("a later rule wins while no replica is up", func(t *testing.T) {
		release.Stop()
		for _, u := range unruledServices {
			m.apply(t, ruleManifest(u.namespace, "mine", "", "host: web, trafficPolicy: {connectionPool: {tcp: {maxConnections: 3}}}"))
			u.await(t, m, "the user's rule", func(c *clusterv3.Cluster) bool { return limitedTo(3)(c) && !ejects(c) })
		}
		kubectl("delete", "destinationrule", "mine", "-n", plain.namespace)
		m.apply(t, ruleManifest("istio-system", "mine", "", "host: "+plain.host()+", trafficPolicy: {connectionPool: {tcp: {maxConnections: 4}}}"))
		plain.await(t, m, "the user's rule in the root namespace", limitedTo(4))
		m.awaitGenerated(t, unruledServices...)

		must(t, release.Sync(t.Context()))
		m.awaitGenerated(t)
		kubectl("delete", "destinationrules", "-A", "--field-selector=metadata.name=mine")
		m.awaitGenerated(t, unruledServices...)
	})

	t.Run("they go with the label, the Service and a release", func(t *testing.T) {
		kubectl("label", "service", "web", "-n", unruledServices[3].namespace, "zonewarden.io/balance=disabled")
		kubectl("delete", "service", "web", "-n", unruledServices[2].namespace)
		kubectl("label", "namespace", unruledServices[1].namespace, "zonewarden.io/balance-")
		m.awaitGenerated(t, plain)

		binary, err := install.Binary()
		must(t, err)
		run := func(args ...string) {
			_, err := controlplane.Run(exec.CommandContext(t.Context(), binary, append(args, "--kubeconfig", m.Kubeconfig)...))
			must(t, err)
		}
		run("release")
		m.awaitGenerated(t)
		run("release", "--resume")
		m.awaitGenerated(t, plain)
	})
}
