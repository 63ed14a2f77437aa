package prometheus

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/locality"
)

const (
	// podSide matches what a pod's own sidecar reports. Weights do not steer callers outside the
	// mesh, and a call that its caller gave up on (code 0) was not served.
	podSide = `reporter="destination", source_workload!="unknown", response_code!="0"`
	// These match a server's faults, and not a caller's bad requests. The gRPC codes are UNKNOWN,
	// DEADLINE_EXCEEDED, INTERNAL, UNAVAILABLE and DATA_LOSS.
	httpFault = `response_code=~"50[0234]"`
	grpcFault = `grpc_response_status=~"2|4|13|14|15"`
	// unanswered matches Envoy's flags for a connection that failed, was reset or timed out.
	unanswered = `response_flags=~"(.*,)?(UF|UC|UR|UT|LR|UPE)(,.*)?"`

	// A sample counts for freshIntervals, and the one before it is sought over lookBackIntervals.
	freshIntervals    = 4
	lookBackIntervals = 9
	// Callers are asked about for a service of which at least this share of calls fails.
	minErrorShare = 0.001
	// maxFigure is beyond any rate or latency, and keeps sums of them finite.
	maxFigure = 1e12
)

// Signals is how one service's calls fare. Rates are per second, over each proxy's latest scrape.
type Signals struct {
	// Pods has the pods that the view knows and that have reported of late.
	Pods map[cluster.Key]*PodSignals
	// Callers is empty while nearly no call fails.
	Callers map[cluster.Key]*CallerSignals
}

// PodSignals is what a pod's own proxy reports. Millis is the mean latency, or 0.
type PodSignals struct {
	Requests, Errors, Millis float64
}

// CallerSignals is what a caller's proxy reports. Unanswered is the part of Errors that no pod reports.
type CallerSignals struct {
	Locality                     locality.Locality
	Requests, Errors, Unanswered float64
}

// healthQuery gathers the signals of some hosts.
type healthQuery struct {
	*Client
	view     *cluster.View
	interval time.Duration
	signals  map[string]*Signals
}

// Health returns the signals of every host, in at most six queries. interval is the time between calls.
func (c *Client) Health(
	ctx context.Context, view *cluster.View, hosts []string, interval time.Duration,
) (map[string]*Signals, error) {
	q := healthQuery{c, view, interval, make(map[string]*Signals, len(hosts))}
	for _, host := range hosts {
		q.signals[host] = &Signals{Pods: map[cluster.Key]*PodSignals{}, Callers: map[cluster.Key]*CallerSignals{}}
	}
	if err := q.askPods(ctx, OneOf(c.ServiceLabel, hosts)); err != nil {
		return nil, err
	}
	if err := q.askCallers(ctx, hosts); err != nil {
		return nil, err
	}
	return q.signals, nil
}

func (q *healthQuery) askPods(ctx context.Context, ofHosts string) error {
	by := q.NamespaceLabel + ", " + q.PodLabel
	podOf := func(sample Sample) cluster.Key {
		return cluster.Key{Namespace: sample.Label(q.NamespaceLabel), Name: sample.Label(q.PodLabel)}
	}
	requests := q.Selector(requestsMetric, podSide, ofHosts)
	err := q.ask(ctx, q.sum(by, q.fresh(q.latest(requests), requests)), func(service *Signals, sample Sample) {
		if _, known := q.view.PodLocality(podOf(sample)); known {
			service.Pods[cloneKey(podOf(sample))] = &PodSignals{Requests: sample.Value}
		}
	})
	if err != nil {
		return err
	}
	err = q.ask(ctx, q.failures(by, podSide, ofHosts, httpFault, grpcFault), func(service *Signals, sample Sample) {
		if pod := service.Pods[podOf(sample)]; pod != nil {
			pod.Errors, pod.Requests = sample.Value, max(pod.Requests, sample.Value)
		}
	})
	if err != nil {
		return err
	}
	duration := func(part string) string {
		return q.sum(by, q.latest(q.Selector("istio_request_duration_milliseconds_"+part, podSide, ofHosts)))
	}
	return q.ask(ctx, duration("sum")+" / "+duration("count")+" > 0", func(service *Signals, sample Sample) {
		if pod := service.Pods[podOf(sample)]; pod != nil {
			pod.Millis = sample.Value
		}
	})
}

// askCallers asks for every caller only of services that are failing, as there are far more callers than pods.
func (q *healthQuery) askCallers(ctx context.Context, hosts []string) error {
	ofHosts := OneOf(q.ServiceLabel, hosts)
	lost := q.failures(q.Origin(), CallerSide, ofHosts, unanswered)
	if err := q.askEachCaller(ctx, lost, func(c *CallerSignals, v float64) { c.Unanswered = v }); err != nil {
		return err
	}
	var failing []string
	for _, host := range hosts {
		if service := q.signals[host]; service.isFailing() {
			failing = append(failing, host)
		} else {
			clear(service.Callers)
		}
	}
	if len(failing) == 0 {
		return nil
	}
	ofHosts = OneOf(q.ServiceLabel, failing)
	failures := q.failures(q.Origin(), CallerSide, ofHosts, httpFault, grpcFault, unanswered)
	if err := q.askEachCaller(ctx, failures, func(c *CallerSignals, v float64) { c.Errors = v }); err != nil {
		return err
	}
	requests := q.sum(q.Origin(), q.latest(q.Selector(requestsMetric, CallerSide, ofHosts))) + " > 0"
	return q.askEachCaller(ctx, requests, func(c *CallerSignals, v float64) { c.Requests = v })
}

func (q *healthQuery) askEachCaller(ctx context.Context, query string, set func(*CallerSignals, float64)) error {
	return q.ask(ctx, query, func(service *Signals, sample Sample) {
		at, known := q.Locate(q.view, sample)
		if !known {
			return
		}
		key := cluster.Key{Name: sample.Label(q.NodeLabel)}
		if q.NodeLabel == "" {
			key = cluster.Key{Namespace: sample.Label(q.NamespaceLabel), Name: sample.Label(q.PodLabel)}
		}
		caller := service.Callers[key]
		if caller == nil {
			caller = &CallerSignals{Locality: at}
			service.Callers[cloneKey(key)] = caller
		}
		set(caller, sample.Value)
		// The queries run one after another, so a scrape may fall between them.
		caller.Errors = max(caller.Errors, caller.Unanswered)
		caller.Requests = max(caller.Requests, caller.Errors)
	})
}

func (s *Signals) isFailing() bool {
	var requests, failed float64
	for _, pod := range s.Pods {
		requests += pod.Requests
		failed += pod.Errors
	}
	for _, caller := range s.Callers {
		failed += caller.Unanswered
	}
	return failed > minErrorShare*requests
}

// ask leaves out a sample that is no rate, such as NaN, which then counts as missing.
func (q *healthQuery) ask(ctx context.Context, query string, visit func(*Signals, Sample)) error {
	return q.Query(ctx, query, func(sample Sample) {
		service := q.signals[sample.Label(q.ServiceLabel)]
		if service != nil && sample.Value >= 0 && sample.Value < maxFigure {
			visit(service, sample)
		}
	})
}

func (q *healthQuery) sum(by, expression string) string {
	return fmt.Sprintf("sum by (%s, %s) (%s)", q.ServiceLabel, by, expression)
}

// latest is the rate between the last two scrapes. A longer range would hide the start of a fault
// for longer, and would remember one that has passed.
func (q *healthQuery) latest(selector string) string {
	return fmt.Sprintf("irate(%s[%s])", selector, model.Duration(lookBackIntervals*q.interval))
}

func (q *healthQuery) fresh(expression, selector string) string {
	return fmt.Sprintf("(%s) and timestamp(%s) > time() - %g", expression, selector, freshIntervals*q.interval.Seconds())
}

// failures sums the rates of the series that match any of the faults.
//
// A proxy creates a series with its first failed call, and irate needs two samples. Waiting for
// the second would cost a whole scrape, so the first stands for a scrape of one and a half intervals.
func (q *healthQuery) failures(by, side, ofHosts string, faults ...string) string {
	parts := make([]string, len(faults))
	for i, fault := range faults {
		selector := q.Selector(requestsMetric, side, ofHosts, fault)
		parts[i] = q.fresh(fmt.Sprintf("%s or %s / %g", q.latest(selector), selector, 1.5*q.interval.Seconds()), selector)
	}
	return q.sum(by, strings.Join(parts, " or ")) + " > 0"
}

// cloneKey lets go of the rest of the sample that a key was read from.
func cloneKey(key cluster.Key) cluster.Key {
	return cluster.Key{Namespace: strings.Clone(key.Namespace), Name: strings.Clone(key.Name)}
}
