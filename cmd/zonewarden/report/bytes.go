package report

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/internal/duration"
)

// byteMetrics count both directions of HTTP and gRPC, and then of TCP.
var byteMetrics = []string{
	"istio_request_bytes_sum", "istio_response_bytes_sum",
	"istio_tcp_sent_bytes_total", "istio_tcp_received_bytes_total",
}

// maxSeries allows for a day's pods of a very large cluster. None is kept, so it bounds only the wait.
const maxSeries = 5_000_000

// Measurement is what Prometheus knows about a cluster's traffic.
type Measurement struct {
	// Window is the one asked for, or as much of it as Prometheus has.
	Window, Asked time.Duration
	hosts         map[string]*hostBytes
	// foreign is the bytes a second to hosts that the view does not have.
	foreign float64
	// rates are the requests a second that the balancer would plan for.
	rates map[string]demand.ByLocality
}

// hostBytes is the traffic to one host.
type hostBytes struct {
	streams map[streamKey]*streamBytes
	// garbled is set if a series was no rate, which leaves the sum unknown.
	garbled bool
}

// streamKey holds what, beside the caller's zone, decides which route a call takes.
type streamKey struct {
	namespace, version string
	waypoint, tcp      bool
}

// streamBytes is in bytes a second.
type streamBytes struct {
	from demand.ByLocality
	// unplaced came from pods or nodes that have since gone.
	unplaced float64
}

// Measure asks Prometheus a fixed number of questions, whatever the size of the cluster. It
// fails if it finds no bytes, as a bill of zero would be believed.
func Measure(
	ctx context.Context, client *prometheus.Client, view *cluster.View, window time.Duration,
) (*Measurement, error) {
	client.MaxSeries = maxSeries
	covered, err := history(ctx, client, window)
	if err != nil {
		return nil, err
	}
	live.AskPrometheus(ctx, view, client)
	m := &Measurement{Window: covered, Asked: window, hosts: map[string]*hostBytes{}}
	var names []string
	for _, host := range view.Hosts() {
		names = append(names, host.Name)
		m.hosts[host.Name] = &hostBytes{streams: map[streamKey]*streamBytes{}}
	}
	for _, metric := range byteMetrics {
		by := client.ServiceLabel + ", destination_version, source_workload_namespace, reporter, " + client.Origin()
		query := fmt.Sprintf("sum by (%s) (rate(%s[%s])) != 0",
			by, client.Selector(metric, prometheus.CallerSide), model.Duration(covered))
		tcp := strings.HasPrefix(metric, "istio_tcp_")
		if err := client.Query(ctx, query, func(s prometheus.Sample) { m.add(client, view, s, tcp) }); err != nil {
			return nil, err
		}
	}
	if err := m.checkUsable(client); err != nil {
		return nil, err
	}
	// The balancer plans for the last few minutes' requests, whatever the bill's window.
	client.Window = duration.Text(min(client.Window.Value(), window).String())
	m.rates, err = demand.Measure(ctx, client, view, names)
	return m, err
}

func (m *Measurement) add(client *prometheus.Client, view *cluster.View, sample prometheus.Sample, tcp bool) {
	host := m.hosts[sample.Label(client.ServiceLabel)]
	isRate := sample.Value >= 0 && !math.IsInf(sample.Value, 0)
	switch {
	case host == nil && isRate:
		m.foreign += sample.Value
	case host == nil || sample.Value == 0:
	case !isRate:
		host.garbled = true
	default:
		stream := host.stream(streamKey{
			namespace: strings.Clone(sample.Label("source_workload_namespace")),
			version:   strings.Clone(sample.Label("destination_version")),
			waypoint:  sample.Label("reporter") == "waypoint",
			tcp:       tcp,
		})
		if at, known := client.Locate(view, sample); known {
			stream.from[at] += sample.Value
		} else {
			stream.unplaced += sample.Value
		}
	}
}

func (h *hostBytes) stream(key streamKey) *streamBytes {
	if h.streams[key] == nil {
		h.streams[key] = &streamBytes{from: demand.ByLocality{}}
	}
	return h.streams[key]
}

func (m *Measurement) checkUsable(client *prometheus.Client) error {
	garbled := false
	for _, host := range m.hosts {
		if len(host.streams) > 0 && !host.garbled {
			return nil
		}
		garbled = garbled || host.garbled
	}
	switch {
	case garbled:
		return errors.New("its byte rates are negative or not numbers")
	case m.foreign > 0:
		return fmt.Errorf("it has bytes, but no value of the label %s is a host of this cluster; "+
			"check balancer.prometheus.serviceLabel and istio.clusterDomain in --config", client.ServiceLabel)
	default:
		return fmt.Errorf("its counters of Istio's bytes have not grown in the last %s", spell(m.Window))
	}
}

// of returns a host's usable streams, or none.
func (m *Measurement) of(host string) map[streamKey]*streamBytes {
	if m == nil || m.hosts[host].garbled {
		return nil
	}
	return m.hosts[host].streams
}

// history returns how much of a window Prometheus has Istio's bytes for. A rate over a day is 24
// times too low if only an hour is there.
func history(ctx context.Context, client *prometheus.Client, window time.Duration) (time.Duration, error) {
	// Each pass looks at this many moments. If the data reach only the last few, the next pass zooms in.
	const moments, fewMoments = 24, 3
	var stamps []string
	for _, metric := range []string{byteMetrics[0], byteMetrics[2]} {
		stamps = append(stamps, "timestamp("+client.Selector(metric, prometheus.CallerSide)+")")
	}
	for span := window; ; {
		step := max(span/moments, time.Second).Round(time.Second)
		query := fmt.Sprintf("time() - min_over_time(min(%s)[%s:%s])",
			strings.Join(stamps, " or "), model.Duration(span+step), model.Duration(step))
		seconds := 0.0
		if err := client.Query(ctx, query, func(s prometheus.Sample) { seconds = s.Value }); err != nil {
			return 0, err
		}
		if math.IsNaN(seconds) || seconds < 0 {
			return 0, errors.New("its sample times are in the future or not numbers")
		}
		age := time.Duration(min(seconds, window.Seconds())) * time.Second
		switch {
		case age >= fewMoments*step || age > 0 && step == time.Second:
			return age, nil
		case step == time.Second:
			return 0, fmt.Errorf("it has no %s or %s in the last %s; check that it scrapes Istio's proxies",
				client.Selector(byteMetrics[0]), client.Selector(byteMetrics[2]), spell(window))
		}
		span = age + step
	}
}
