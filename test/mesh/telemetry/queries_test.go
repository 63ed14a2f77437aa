package telemetry_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/mesh/telemetry"
)

// site is a real Prometheus, and a view of the pods that it scrapes.
type site struct {
	testing.TB
	stack  *telemetry.Stack
	client *prometheus.Client
	view   *cluster.View
	flows  []telemetry.Flow
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func newSite(tb testing.TB, scrape time.Duration) *site {
	s, dir := &site{TB: tb, view: cluster.New(cluster.Options{})}, tb.TempDir()
	var err error
	s.stack, err = telemetry.StartScraping(dir, scrape)
	s.must(err)
	tb.Cleanup(s.stack.Stop)
	config := prometheus.DefaultConfig()
	config.URL, config.Timeout = s.stack.URL, "2m"
	config.BearerTokenFile, config.CAFile = filepath.Join(dir, "token"), filepath.Join(dir, "ca")
	s.must(os.WriteFile(config.BearerTokenFile, []byte(s.stack.Token), 0o600))
	s.must(os.WriteFile(config.CAFile, []byte(s.stack.CA), 0o600))
	s.client, err = prometheus.NewClient(config)
	s.must(err)
	return s
}

func (s *site) addPod(namespace, name, zone string) {
	pod := fmt.Appendf(nil, `{"metadata":{"labels":{"istio-locality":"eu.%s"}}}`, zone)
	s.must(s.view.PutJSON(cluster.Pods, cluster.Key{Namespace: namespace, Name: name}, pod))
}

// flow takes further labels as names and values in turn.
func (s *site) flow(metric, reporter, namespace, pod, host string, rate float64, more ...string) {
	labels := model.LabelSet{"response_code": "200"}
	more = append(more, "reporter", reporter, "namespace", namespace, "pod", pod, "destination_service", host)
	for i := 0; i < len(more); i += 2 {
		labels[model.LabelName(more[i])] = model.LabelValue(more[i+1])
	}
	s.flows = append(s.flows, telemetry.Flow{Metric: metric, Labels: labels, PerSecond: rate})
}

func (s *site) await(want string, got func() (string, error)) {
	s.Helper()
	s.must(controlplane.Eventually(s.Context(), func() error {
		text, err := got()
		if err == nil && text != want {
			return fmt.Errorf("got %s, want %s", text, want)
		}
		return err
	}))
}

func TestQueries(t *testing.T) {
	s := newSite(t, 500*time.Millisecond)
	s.client.Window = "3s"
	// Two namespaces have a pod named db-0, in different zones.
	s.addPod("one", "db-0", "a")
	s.addPod("two", "db-0", "b")
	s.addPod("one", "waypoint.x", "c")
	s.flow("", "source", "one", "db-0", "web", 10)
	s.flow("", "source", "two", "db-0", "web", 20)
	s.flow("", "source", "two", "db-0", "unbalanced", 1000)
	s.flow("", "waypoint", "one", "waypoint.x", "web", 40)
	s.flow("", "source", "one", "waypointXx", "web", 5)

	s.addPod("shop", "api", "a")
	served := func(rate float64, more ...string) { s.flow("", "destination", "shop", "api", "api", rate, more...) }
	served(100)
	served(1, "response_code", "503")
	served(2, "grpc_response_status", "14")
	served(4, "response_code", "500", "grpc_response_status", "13")
	served(8, "response_code", "404")
	served(16, "grpc_response_status", "3")
	served(1000, "response_code", "0")
	served(1000, "response_code", "500", "source_workload", "unknown")
	s.flow("istio_request_duration_milliseconds_count", "destination", "shop", "api", "api", 100)
	s.flow("istio_request_duration_milliseconds_sum", "destination", "shop", "api", "api", 2500)
	called := func(rate float64, more ...string) { s.flow("", "source", "two", "db-0", "api", rate, more...) }
	called(100)
	called(1, "response_code", "503", "response_flags", "URX")
	called(2, "response_code", "503", "response_flags", "UF,URX")
	called(4, "response_code", "504", "response_flags", "UT")
	s.stack.Set("all", s.flows...)

	s.await("map[web:map[eu/a:10 eu/b:20 eu/c:40]]", func() (string, error) {
		rates, err := demand.Measure(t.Context(), s.client, s.view, []string{"web", "idle"})
		for at, rate := range rates["web"] {
			rates["web"][at] = math.Round(rate)
		}
		return fmt.Sprint(rates), err
	})
	health := func() (string, error) {
		signals, err := s.client.Health(t.Context(), s.view, []string{"api"}, time.Second)
		if err != nil {
			return "", err
		}
		var text strings.Builder
		for key, pod := range signals["api"].Pods {
			fmt.Fprintf(&text, "%s: %.0f", key, *pod)
		}
		for _, caller := range signals["api"].Callers {
			fmt.Fprintf(&text, ", %s: %.0f %.0f %.0f", caller.Locality, caller.Requests, caller.Errors, caller.Unanswered)
		}
		return text.String(), nil
	}
	s.await("shop/api: {131 7 25}, eu/b: 107 7 6", health)
	// Samples with their own timestamps get no mark of staleness, so only their age says that they are old.
	s.stack.Set("all")
	s.await("", health)
}

// BenchmarkQueries has 500 services of 20 pods. Each pod calls 20 services, which makes 200,000 pairs.
func BenchmarkQueries(b *testing.B) {
	const scrape = 15 * time.Second
	s := newSite(b, scrape)
	hosts := make([]string, 500)
	for i := range hosts {
		hosts[i] = fmt.Sprintf("service-%d.shop.svc.cluster.local", i)
	}
	for i := range 10_000 {
		pod := fmt.Sprintf("service-%d-7d9c6b5f48-%05d", i/20, i)
		s.addPod("shop", pod, string(rune('a'+i%3)))
		for _, metric := range []string{"", "istio_request_duration_milliseconds_sum", "istio_request_duration_milliseconds_count"} {
			s.flow(metric, "destination", "shop", pod, hosts[i/20], 20)
		}
		for callee := range 20 {
			s.flow("", "source", "shop", pod, hosts[(i/20+callee*7)%len(hosts)], 1)
		}
	}
	s.stack.Set("all", s.flows...)
	time.Sleep(4 * scrape)
	b.Run("demand", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			rates, err := demand.Measure(b.Context(), s.client, s.view, hosts)
			if err != nil || len(rates) != len(hosts) || rates[hosts[0]][locality.Parse("eu/a")] == 0 {
				b.Fatalf("got %d services: %v", len(rates), err)
			}
		}
	})
	b.Run("health", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			signals, err := s.client.Health(b.Context(), s.view, hosts, 10*time.Second)
			if err != nil || len(signals[hosts[0]].Pods) != 20 {
				b.Fatalf("got %+v: %v", signals[hosts[0]], err)
			}
		}
	})
}
