package report

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// test/mesh puts the queries to a real Prometheus. These tests give answers that a real one would not
// give on demand, and exact figures.

func vector(samples ...string) string {
	return `{"status":"success","data":{"resultType":"vector","result":[` + strings.Join(samples, ",") + `]}}`
}

// oneGiBAMonth is in bytes a second.
const oneGiBAMonth = float64(bytesPerGiB) / secondsPerMonth

// sample is what a pod exchanges with a service, in GiB a month. labels are more members of a JSON object.
func sample(service, pod string, gib float64, labels string) string {
	return fmt.Sprintf(`{"metric":{"destination_service":"%s.default.svc.cluster.local","namespace":"default","pod":%q%s},"value":[1,"%v"]}`,
		service, pod, labels, gib*oneGiBAMonth)
}

// answering has a day's history, and the given samples of each metric.
func answering(byMetric map[string][]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.FormValue("query")
		if strings.HasPrefix(query, "time()") {
			fmt.Fprint(w, vector(`{"metric":{},"value":[1,"90000"]}`))
			return
		}
		var samples []string
		for metric, own := range byMetric {
			if strings.Contains(query, metric) {
				samples = own
			}
		}
		fmt.Fprint(w, vector(samples...))
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return "--prometheus=" + server.URL
}

func responses(samples ...string) http.HandlerFunc {
	return answering(map[string][]string{"istio_response_bytes_sum": samples})
}

func TestABadPrometheusNeverGivesACostOfZero(t *testing.T) {
	saying := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
	}
	slow := func(_ http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		<-r.Context().Done()
	}
	closed := httptest.NewServer(nil)
	closed.Close()
	for want, args := range map[string][]string{
		"connection refused":           {"--prometheus", closed.URL},
		"no whole answer within 50ms":  {serve(t, http.HandlerFunc(slow)), "--prometheus-timeout=50ms"},
		"401":                          {serve(t, saying(401, "who are you?"))},
		"check that it scrapes":        {serve(t, saying(200, vector()))},
		"have not grown":               {serve(t, responses())},
		"negative or not numbers":      {serve(t, responses(sample("s", "web-0", math.NaN(), ""), sample("s", "web-1", 1, "")))},
		"is a host of this cluster":    {serve(t, responses(sample("elsewhere", "web-0", 1, "")))},
		"cannot take the cost":         {serve(t, saying(200, "<html>Sign in</html>"))},
		"take the cost from":           {serve(t, saying(200, vector("null")))},
		"the cost from Prometheus":     {serve(t, saying(200, vector(sample("s", "web-0", 1, ""))[:90]))},
		"in the future or not numbers": {serve(t, saying(200, vector(`{"metric":{},"value":[1,"NaN"]}`)))},
	} {
		out, err := run(base+service("s", "", "abc"), args...)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(out, "$") {
			t.Errorf("got %v and %q, want %q", err, out, want)
		}
	}
}

func TestBytesTakeTheirCallersRoute(t *testing.T) {
	fromEach := func(gib float64, labels string) []string {
		return []string{sample("s", "web-0", gib, labels), sample("s", "web-1", gib, labels), sample("s", "web-2", gib, labels)}
	}
	even := service("s", "", "abc")
	for name, test := range map[string]struct {
		objects string
		answers http.HandlerFunc
		// want is GiB in all, GiB across zones, cost and saving.
		want, note string
	}{
		"all four counters": {even, answering(map[string][]string{
			"istio_request_bytes": fromEach(1, ""), "istio_response_bytes": fromEach(2, ""), "istio_tcp_sent": fromEach(3, ""), "istio_tcp_received": fromEach(4, ""),
		}), "30 20 2 2", ""},
		"uneven callers": {service("s", "", "ab"), responses(sample("s", "web-0", 8, ""), sample("s", "web-2", 2, "")), "10 6 0.6", ""},
		"a pod that has gone": {service("s", "", "a"), responses(sample("s", "web-0", 3, ""), sample("s", "web-1", 1, ""), sample("s", "gone", 4, "")),
			"8 2 0.2 0", "50% of the bytes came from pods or nodes that the cluster does not have now"},
		"a subset": {service("s", "", "") + pods("s", "v1", "abc") + pods("s", "v2", "a") + rule("name: r", "host: s, "+versions+", "+failover),
			responses(fromEach(1, `,"destination_version":"v2"`)...), "3 2 0.2", ""},
		"the caller's own rule": {even + rule("name: r, namespace: other", `host: s.default.svc.cluster.local, exportTo: [.], `+ownZone),
			responses(fromEach(2, `,"source_workload_namespace":"other"`)...), "6 2 0.2 0", ""},
		"a waypoint": {even, answering(map[string][]string{
			"istio_response_bytes": fromEach(1, `,"reporter":"waypoint"`), "istio_tcp_sent": fromEach(1, `,"reporter":"source"`),
		}), "3 2 0.2", ""},
		"another host": {even, responses(append(fromEach(1, ""), sample("elsewhere", "web-0", 5, ""))...), "3 2 0.2 0.2", "Another 5.0 GiB a month"},
		"one garbled host": {even + service("bad", "", "abc"), responses(append(fromEach(1, ""), sample("bad", "web-0", -1, ""))...),
			"3 2 0.2 0.2", "leaves out bad.default"},
	} {
		t.Run(name, func(t *testing.T) {
			r := reportOf(t, base+test.objects, serve(t, test.answers), "--price-per-gib=0.1")
			got := fmt.Sprintln(r.Totals.MonthlyGiB, r.Totals.MonthlyCrossZoneGiB, r.Totals.MonthlyCost, r.Totals.MonthlySaving, "")
			if !strings.HasPrefix(got, test.want+" ") || !strings.Contains(strings.Join(r.Notes, " "), test.note) {
				t.Errorf("got %s%q, want %s and %q", got, r.Notes, test.want, test.note)
			}
			if s := r.Services[0]; s.Demand != "prometheus" || *s.Bill != *r.Totals.Bill {
				t.Errorf("got %+v", s)
			}
		})
	}
}

func TestTheQueriesDoNotGrowWithTheCluster(t *testing.T) {
	count := func(services int) int32 {
		var queries atomic.Int32
		answers := responses(sample("s", "web-0", 1, ""))
		output(t, fleet(services)+service("s", "", "abc"), serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			queries.Add(1)
			answers(w, r)
		})))
		return queries.Load()
	}
	if few, many := count(1), count(300); few != many || many > 9 {
		t.Errorf("%d queries for a few services, and %d for many", few, many)
	}
}
