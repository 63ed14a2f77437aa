package mesh

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/mesh/envoy"
	"github.com/zonewarden/zonewarden/test/mesh/istiod"
	"github.com/zonewarden/zonewarden/test/routes"
)

func TestMain(m *testing.M) {
	utilruntime.Must(istiov1.AddToScheme(scheme.Scheme))
	os.Exit(m.Run())
}

// mesh is a control plane with istiod beside it.
type mesh struct {
	*controlplane.Cluster
	istiod *istiod.Server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	must(t, controlplane.Eventually(t.Context(), check))
}

func startCluster(t *testing.T, options controlplane.Options, nodes controlplane.Layout) *mesh {
	t.Helper()
	options.IstioCRDs = true
	started, err := controlplane.Start(t.Context(), options)
	must(t, err)
	t.Cleanup(started.Stop)
	must(t, started.AddNodes(t.Context(), nodes))
	must(t, started.AddNamespace(t.Context(), istiod.Namespace, nil))
	return &mesh{Cluster: started}
}

func (m *mesh) startIstiod(t *testing.T, env ...string) {
	t.Helper()
	var err error
	m.istiod, err = istiod.Start(t.Context(), m.Cluster, env...)
	must(t, err)
	t.Cleanup(m.istiod.Stop)
}

func startMesh(t *testing.T, nodes controlplane.Layout) *mesh {
	t.Helper()
	m := startCluster(t, controlplane.Options{}, nodes)
	m.startIstiod(t)
	return m
}

func (m *mesh) apply(t *testing.T, manifest string) {
	t.Helper()
	_, err := m.Apply(t.Context(), manifest)
	must(t, err)
}

// view reads the cluster as `check --cluster` and `explain` do.
func (m *mesh) view(t *testing.T) *cluster.View {
	t.Helper()
	view := cluster.New(cluster.Options{})
	_, err := live.Load(t.Context(), m.Config, view)
	must(t, err)
	return view
}

// tables returns, by host, where istiod has a caller's sidecar send traffic. groups maps addresses
// to their routes.GroupLabel, and may be nil.
func (m *mesh) tables(ctx context.Context, caller routes.Caller, groups map[string]string) (map[string]routes.Table, error) {
	upstreams, err := m.istiod.Upstreams(ctx, caller)
	if err != nil {
		return nil, err
	}
	tables := map[string]routes.Table{}
	for name, upstream := range upstreams {
		host := name[strings.LastIndex(name, "|")+1:]
		if tables[host] == nil {
			tables[host] = routes.Table{}
		}
		if tables[host][name], err = sharesOf(upstream, groups); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return tables, nil
}

func sharesOf(upstream *istiod.Upstream, groups map[string]string) (routes.Shares, error) {
	if upstream.Cluster.GetType() == clusterv3.Cluster_ORIGINAL_DST {
		return routes.Shares{routes.Passthrough: 1}, nil
	}
	hosts, err := envoy.Hosts(upstream.Cluster, upstream.Assignment)
	shares := routes.Shares{}
	for _, host := range hosts {
		at := locality.Locality{Region: host.Locality.GetRegion(), Zone: host.Locality.GetZone(), Subzone: host.Locality.GetSubZone()}
		shares[routes.Group(at, groups[host.Address])] += host.Share
	}
	return shares, err
}

// addIstiodPod stands for the running istiod, as Istio's chart describes it. It is ready if metrics has an address.
func (m *mesh) addIstiodPod(t *testing.T, version, metrics string) {
	t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: istiod.Namespace, Name: "istiod", Labels: map[string]string{"app": "istiod", "istio.io/rev": "default"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "discovery", Image: "example.com/pilot:" + version}}},
		Status:     corev1.PodStatus{Phase: corev1.PodPending},
	}
	if address, port, err := net.SplitHostPort(metrics); err == nil {
		pod.Annotations = map[string]string{"prometheus.io/port": port}
		pod.Status = corev1.PodStatus{
			Phase: corev1.PodRunning, PodIP: address, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		}
	}
	must(t, m.createWithStatus(t.Context(), pod))
}
