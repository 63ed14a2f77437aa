package telemetry

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/common/model"
)

// Flow is a steady stream of requests.
type Flow struct {
	// Metric is the counter's name, istio_requests_total if empty.
	Metric    string
	Labels    model.LabelSet
	PerSecond float64
}

// Exporter serves a counter for each flow. The zero value has none.
type Exporter struct {
	mu      sync.Mutex
	streams map[string]stream
	// counters holds what Add has counted, by series.
	counters map[string]float64
}

type stream struct {
	flows []Flow
	since time.Time
}

// Set replaces the flows of a name. Their counters start again from zero, as after a restart.
func (e *Exporter) Set(name string, flows ...Flow) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.streams == nil {
		e.streams = map[string]stream{}
	}
	e.streams[name] = stream{flows, time.Now()}
}

// Add adds to a counter, which starts to exist with its first call, as a sidecar's does.
func (e *Exporter) Add(metric string, labels model.LabelSet, amount float64) {
	series := metric + labels.String()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.counters == nil {
		e.counters = map[string]float64{}
	}
	e.counters[series] += amount
}

// Restart forgets what Add has counted in the series that mention some text, as when their proxies restart.
func (e *Exporter) Restart(mention string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.counters, func(series string, _ float64) bool { return strings.Contains(series, mention) })
}

// ServeHTTP stamps each sample, so that a late scrape does not bend the rate.
func (e *Exporter) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	for _, s := range e.streams {
		for _, flow := range s.flows {
			series := cmp.Or(flow.Metric, "istio_requests_total") + flow.Labels.String()
			fmt.Fprintln(w, series, flow.PerSecond*now.Sub(s.since).Seconds(), now.UnixMilli())
		}
	}
	for series, value := range e.counters {
		fmt.Fprintln(w, series, value, now.UnixMilli())
	}
}
