package demand

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// These tests cover answers that a real Prometheus does not give on demand. test/mesh runs one.

func TestQueryQuotesEveryName(t *testing.T) {
	settings := prometheus.DefaultConfig()
	settings.MatchLabels = map[string]string{"cluster": `a"} or {b`}
	want := `sum by (destination_service, namespace, pod) (rate(istio_requests_total{reporter="source", ` +
		`destination_service=~"web\\.shop|x\"\\}\\|\\.\\*\n", cluster="a\"} or {b"}[5m]))`
	if got := query(&settings, []string{"web.shop", "x\"}|.*\n"}); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func viewWithPods(t *testing.T) *cluster.View {
	view := cluster.New(cluster.Options{})
	if err := view.PutJSON(cluster.Nodes, cluster.Key{Name: "node"}, []byte("{}")); err != nil {
		t.Fatal(err)
	}
	for _, zone := range []string{"a", "b"} {
		pod := fmt.Sprintf(`{"metadata":{"labels":{"app":"front","istio-locality":"eu.%s"}}}`, zone)
		if err := view.PutJSON(cluster.Pods, cluster.Key{Namespace: "shop", Name: zone}, []byte(pod)); err != nil {
			t.Fatal(err)
		}
	}
	return view
}

func vector(podsAndRates ...string) http.HandlerFunc {
	var samples []string
	for _, pair := range podsAndRates {
		pod, rate, _ := strings.Cut(pair, "=")
		samples = append(samples, fmt.Sprintf(`{"metric":{"destination_service":"web","namespace":"shop","pod":%q},"value":[1,%q]}`, pod, rate))
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[%s]}}`, strings.Join(samples, ","))
	}
}

func TestAFailingPrometheusHoldsItsLastAnswerAndThenYields(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for name, failure := range map[string]http.Handler{
		"error":           http.NotFoundHandler(),
		"timeout":         http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _ = r.ParseForm(); <-r.Context().Done() }),
		"redirect":        http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect),
		"empty":           vector(),
		"idle":            vector("a=0", "b=0"),
		"NaN":             vector("a=NaN", "b=5"),
		"infinite":        vector("a=+Inf", "b=5"),
		"mostly unplaced": vector("gone=6", "b=5"),
	} {
		t.Run(name, func(t *testing.T) {
			answers := make(chan http.Handler, 2)
			answers <- vector("a=30", "b=10", "gone=1")
			answers <- failure
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if got := r.Header.Get("Authorization"); got != "Bearer secret" {
					t.Errorf("got the header %q", got)
				}
				(<-answers).ServeHTTP(w, r)
			}))
			defer server.Close()
			settings := prometheus.DefaultConfig()
			settings.URL, settings.Timeout, settings.BearerTokenFile = server.URL, "2s", filepath.Join(t.TempDir(), "token")
			if err := os.WriteFile(settings.BearerTokenFile, []byte("secret\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			source, err := NewPrometheus(settings, viewWithPods(t))
			if err != nil {
				t.Fatal(err)
			}
			source.poll(t.Context(), []string{"web"})
			source.poll(t.Context(), []string{"web"})
			held, _ := source.Rates("web", time.Now().Add(4*time.Minute))
			if diff := cmp.Diff(ByLocality{locality.Parse("eu/a"): 30, locality.Parse("eu/b"): 10}, held); diff != "" {
				t.Error(diff)
			}
			if later, asked := source.Rates("web", time.Now().Add(5*time.Minute)); len(later) > 0 || !asked {
				t.Errorf("after the hold, got %v", later)
			}
		})
	}
}

func TestCallersHoldTheirLastCountAndThenYield(t *testing.T) {
	view, memory, start := viewWithPods(t), Memory{Hold: time.Minute}, time.Unix(1, 0)
	options, _ := (&destinationrule.Rule{Namespace: "shop", Annotations: destinationrule.Annotations{Callers: "app=front"}}).Options()
	var got []Source
	for _, after := range []time.Duration{0, time.Second, time.Minute, time.Minute + time.Second} {
		got = append(got, memory.Steady(Of(view, Input{Options: options}), start.Add(after)).Source)
		view.Delete(cluster.Pods, cluster.Key{Namespace: "shop", Name: "a"})
		view.Delete(cluster.Pods, cluster.Key{Namespace: "shop", Name: "b"})
	}
	if diff := cmp.Diff([]Source{FromCallers, FromCallers, FromCallers, FromCPU}, got); diff != "" {
		t.Error(diff)
	}
}
