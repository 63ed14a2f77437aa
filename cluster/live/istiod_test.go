package live

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster"
)

// The real istiod and Prometheus answer in test/mesh. These tests are for the answers that they cannot be made to give.

func metricsWith(remote int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "istiod_managed_clusters{cluster_type=\"local\"} 1\nistiod_managed_clusters{cluster_type=\"remote\"} %d\n", remote)
	}
}

func addIstiod(t *testing.T, view *cluster.View, namespace, name string, metrics http.HandlerFunc) {
	t.Helper()
	server := httptest.NewServer(metrics)
	t.Cleanup(server.Close)
	address, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	err := view.Put(cluster.Key{Namespace: namespace, Name: name}, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "istiod"}, Annotations: map[string]string{"prometheus.io/port": port}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "discovery"}}},
		Status:     corev1.PodStatus{PodIP: address},
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestProbeKeepsItsLastAnswerWhenIstiodFails(t *testing.T) {
	elsewhere := httptest.NewServer(metricsWith(0))
	t.Cleanup(elsewhere.Close)
	for name, failure := range map[string]http.HandlerFunc{
		"forbidden":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"no metric":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "up 1") },
		"huge line":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", 1<<20)) },
		"redirected": http.RedirectHandler(elsewhere.URL, http.StatusFound).ServeHTTP,
		"silent":     func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probe := ClusterProbe{View: cluster.New(cluster.Options{})}
			addIstiod(t, probe.View, "istio-system", "istiod", metricsWith(1))
			if err := probe.Ask(t.Context()); err != nil {
				t.Fatal(err)
			}
			addIstiod(t, probe.View, "istio-system", "istiod", failure)
			if err := probe.Ask(t.Context()); err == nil || probe.View.OtherClusters() == "" {
				t.Errorf("got the error %v and the evidence %q, want both", err, probe.View.OtherClusters())
			}
		})
	}
}

func TestProbeNeedsOneAnswer(t *testing.T) {
	probe := ClusterProbe{View: cluster.New(cluster.Options{})}
	addIstiod(t, probe.View, "istio-system", "a", http.NotFound)
	addIstiod(t, probe.View, "istio-system", "b", metricsWith(2))
	if err := probe.Ask(t.Context()); err != nil || probe.View.OtherClusters() == "" {
		t.Errorf("got the error %v and the evidence %q", err, probe.View.OtherClusters())
	}
}

func TestProbeTrustsOnlyIstiosNamespace(t *testing.T) {
	probe := ClusterProbe{View: cluster.New(cluster.Options{})}
	addIstiod(t, probe.View, "shop", "istiod", func(http.ResponseWriter, *http.Request) { t.Error("a tenant's pod was asked") })
	if err := probe.Ask(t.Context()); err != nil || probe.View.OtherClusters() != "" {
		t.Errorf("got the error %v and the evidence %q, want neither", err, probe.View.OtherClusters())
	}
}

// A real API server refuses to proxy to loopback, and tests send traffic nowhere else.
func TestCommandsAskThroughTheAPIServer(t *testing.T) {
	view := cluster.New(cluster.Options{})
	addIstiod(t, view, "istio-system", "istiod", func(http.ResponseWriter, *http.Request) { t.Error("the pod was dialled") })
	_, port, _ := net.SplitHostPort(view.Istiods()[0].Metrics)
	routes := http.NewServeMux()
	routes.Handle("GET /api/v1/namespaces/istio-system/pods/http:istiod:"+port+"/proxy/metrics", metricsWith(1))
	api := httptest.NewServer(routes)
	defer api.Close()
	probe := ClusterProbe{View: view, APIServer: &rest.Config{Host: api.URL}}
	if err := probe.Ask(t.Context()); err != nil || view.OtherClusters() == "" {
		t.Errorf("got the error %v and the evidence %q", err, view.OtherClusters())
	}
}
