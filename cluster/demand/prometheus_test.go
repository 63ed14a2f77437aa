package demand

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// These tests cover answers that a real Prometheus does not give on demand. test/mesh runs one.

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

// vector answers both the query for the callers and that for their rates.
func vector(total, a, b string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		series := `{"metric":{"namespace":"shop","pod":"a"},"value":[1,"1"]}, {"metric":{"namespace":"shop","pod":"b"},"value":[1,"1"]}`
		if strings.Contains(r.FormValue("query"), "label_replace") {
			const sum = `{"metric":{"destination_service":"web","zonewarden_group":%q},"value":[1,%q]}`
			series = fmt.Sprintf(sum+","+sum+","+sum, "", total, "0", a, "1", b)
		}
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[%s]}}`, series)
	}
}

func TestAFailingPrometheusHoldsItsLastAnswerAndThenYields(t *testing.T) {
	for name, failure := range map[string]http.HandlerFunc{
		"error":           http.NotFound,
		"idle":            vector("0", "0", "0"),
		"NaN":             vector("NaN", "NaN", "5"),
		"unplaced NaN":    vector("NaN", "5", "5"),
		"infinite":        vector("+Inf", "+Inf", "5"),
		"negative":        vector("4", "-1", "5"),
		"mostly unplaced": vector("11", "0", "5"),
		"empty": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"status":"success","data":{"resultType":"vector","result":[]}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			var failing atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if failing.Load() {
					failure(w, r)
				} else {
					vector("41", "30", "10")(w, r)
				}
			}))
			defer server.Close()
			settings := prometheus.DefaultConfig()
			settings.URL = server.URL
			source, err := NewPrometheus(settings, viewWithPods(t))
			if err != nil {
				t.Fatal(err)
			}
			source.poll(t.Context(), []string{"web"})
			failing.Store(true)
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
