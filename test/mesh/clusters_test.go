package mesh

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/mesh/istiod"
	"github.com/zonewarden/zonewarden/test/mesh/telemetry"
	"github.com/zonewarden/zonewarden/test/routes"
)

const remoteName = "remote"

var (
	homeCaller   = routes.Caller{Namespace: namespace, Locality: "eu/a"}
	remoteCaller = routes.Caller{Namespace: namespace, Locality: "us/a", Labels: map[string]string{istiod.ClusterLabel: remoteName}}
)

// TestTwoClusters tells one story of two API servers and one istiod. Zonewarden runs in the first, in the region eu,
// with the chart's rights.
func TestTwoClusters(t *testing.T) {
	t.Parallel()
	m := startMesh(t, inThreeZones(1, 1, 1))
	m.addIstiodPod(t, "1.31.0", m.istiod.MetricsAddress)
	release := m.install(t, values(""))
	s := m.newService(t, "shop", inThreeZones(1, 4, 4))
	s.applyRule(t, balanceLabel, failoverPolicy)
	t.Log("A mesh of one cluster is balanced.")
	s.awaitOutcome(t, evenDemand, balancedOutcome)

	t.Log("Once it spans clusters, the weights go.")
	m.join(t, startRemote(t))
	s.awaitZones(t, homeCaller, "eu/a")
	s.awaitZones(t, remoteCaller, "us/a")
	m.awaitEventReason(t, "MultiCluster")

	t.Log("A new replica writes none while it waits for istiod's answer.")
	before := s.generation(t)
	must(t, release.Replace(t.Context(), release.Replicas()[0]))
	eventually(t, func() error {
		blocked, err := release.Metric(t.Context(), "zonewarden_balancer_blocked", map[string]string{"reason": "MultiCluster"})
		if err == nil && blocked != 1 {
			err = fmt.Errorf("%v rules are blocked", blocked)
		}
		return err
	})
	if after := s.generation(t); after != before {
		t.Errorf("the rule's spec was written %d times", after-before)
	}

	t.Log("Calls fail over to the other cluster.")
	s.scale(t, "", nil)
	s.awaitZones(t, homeCaller, "us/a", "us/b")
	s.scale(t, "", inThreeZones(1, 4, 4))

	t.Log("With a standby region the rows are back, keep that region, and leave its callers in it.")
	s.applyRule(t, balanceLabel+", annotations: {zonewarden.io/standby: us}", failoverPolicy)
	s.awaitZones(t, homeCaller, "eu/a", "eu/b", "eu/c", "us/a", "us/b")
	s.awaitRegionShare(t, remoteCaller, "us", 0.97)

	t.Log("A cluster-local host is balanced, and the other cluster's callers keep their own pods.")
	s.applyRule(t, balanceLabel, failoverPolicy)
	s.awaitZones(t, homeCaller, "eu/a")
	m.setMeshConfig(t, fmt.Sprintf("serviceSettings: [{settings: {clusterLocal: true}, hosts: [%s]}]", s.host()))
	s.awaitZones(t, homeCaller, "eu/a", "eu/b", "eu/c")
	s.awaitRegionShare(t, remoteCaller, "us", 1)
}

func startRemote(t *testing.T) *mesh {
	t.Helper()
	pods := controlplane.Layout{"us/a": 2, "us/b": 2}
	remote := startCluster(t, controlplane.Options{}, controlplane.Layout{"us/a": 1, "us/b": 1})
	// Each cluster counts its addresses from the same start, so these use up the first cluster's.
	must(t, remote.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: "filler", Pods: controlplane.Layout{"us/a": 20}}))
	must(t, remote.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: "shop", Pods: pods}))
	return remote
}

// join does what `istioctl create-remote-secret` does.
func (m *mesh) join(t *testing.T, remote *mesh) {
	t.Helper()
	kubeconfig, err := os.ReadFile(remote.Kubeconfig)
	must(t, err)
	must(t, m.Client.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: istiod.Namespace, Name: "istio-remote-secret", Labels: map[string]string{"istio/multiCluster": "true"}},
		Data:       map[string][]byte{remoteName: kubeconfig},
	}))
}

func (s *service) generation(t *testing.T) int64 {
	t.Helper()
	var rule istiov1.DestinationRule
	must(t, s.mesh.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: s.name}, &rule))
	return rule.Generation
}

func (m *mesh) awaitEventReason(t *testing.T, reason string) {
	t.Helper()
	eventually(t, func() error {
		var events corev1.EventList
		must(t, m.Client.List(t.Context(), &events, client.InNamespace(namespace)))
		says := func(event corev1.Event) bool { return strings.Contains(event.Reason+event.Message, reason) }
		if !slices.ContainsFunc(events.Items, says) {
			return fmt.Errorf("no Event says %s", reason)
		}
		return nil
	})
}

// awaitShares waits until check accepts the shares that istiod gives a caller, by zone.
func (s *service) awaitShares(t *testing.T, caller routes.Caller, check func(byZone map[string]float64) bool) {
	t.Helper()
	eventually(t, func() error {
		tables, err := s.mesh.tables(t.Context(), caller, nil)
		byZone := map[string]float64{}
		for _, shares := range tables[s.host()] {
			for group, share := range shares {
				byZone[strings.TrimSpace(group)] += share
			}
		}
		if err == nil && !check(byZone) {
			err = fmt.Errorf("calls from %s go to %v", caller.Locality, byZone)
		}
		return err
	})
}

func (s *service) awaitZones(t *testing.T, caller routes.Caller, zones ...string) {
	t.Helper()
	s.awaitShares(t, caller, func(byZone map[string]float64) bool { return slices.Equal(slices.Sorted(maps.Keys(byZone)), zones) })
}

func (s *service) awaitRegionShare(t *testing.T, caller routes.Caller, region string, least float64) {
	t.Helper()
	s.awaitShares(t, caller, func(byZone map[string]float64) bool {
		return byZone[region+"/a"]+byZone[region+"/b"] >= least-routes.Tolerance
	})
}

// TestPrometheusRevealsOtherClusters is for a cluster in which no istiod can be reached, as under a managed one.
func TestPrometheusRevealsOtherClusters(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	stack, err := telemetry.Start(dir)
	must(t, err)
	t.Cleanup(stack.Stop)
	config := prometheus.DefaultConfig()
	config.URL, config.BearerTokenFile, config.CAFile = stack.URL, filepath.Join(dir, "token"), filepath.Join(dir, "ca")
	must(t, os.WriteFile(config.BearerTokenFile, []byte(stack.Token), 0o600))
	must(t, os.WriteFile(config.CAFile, []byte(stack.CA), 0o600))

	call := func(mesh, from, to model.LabelValue) {
		stack.Add("istio_requests_total", model.LabelSet{"mesh": mesh, "source_cluster": from, "destination_cluster": to}, 1)
	}
	call("one", "east", "east")
	call("one", "unknown", "east")
	call("calls", "east", "west")
	stack.Add("istiod_managed_clusters", model.LabelSet{"mesh": "metric", "cluster_type": "remote"}, 1)
	stack.Add("istiod_managed_clusters", model.LabelSet{"mesh": "one", "cluster_type": "local"}, 1)

	// The mesh of one cluster is last, when Prometheus is known to have scraped.
	for _, mesh := range []string{"calls", "metric", "one"} {
		config.MatchLabels = map[string]string{"mesh": mesh}
		server, err := prometheus.NewClient(config)
		must(t, err)
		eventually(t, func() error {
			probe := live.ClusterProbe{View: cluster.New(cluster.Options{}), Prometheus: server}
			err := probe.Ask(t.Context())
			if evidence := probe.View.OtherClusters(); err == nil && (evidence == "") != (mesh == "one") {
				err = fmt.Errorf("the mesh %q has the evidence %q", mesh, evidence)
			}
			return err
		})
	}
}
