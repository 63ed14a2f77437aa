package mesh

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/mesh/proxyless"
)

const (
	usualLatency = 20 * time.Millisecond
	callerHeader = "caller"
	// maxInFlight bounds one caller's load, however slow the machine.
	maxInFlight = 20
)

// call is one call as its backend sees it.
type call struct {
	caller, pod, zone string
}

// fault decides a call's status and latency. unreported hides it from the pod's metrics, as a reset connection does.
type fault func(call) (code codes.Code, latency time.Duration, unreported bool)

func noFault(call) (codes.Code, time.Duration, bool) { return codes.OK, usualLatency, false }

// failing fails a share of the calls that something applies to.
func failing(share float64, code codes.Code, applies func(call) bool) fault {
	return func(c call) (codes.Code, time.Duration, bool) {
		if applies(c) && rand.Float64() < share {
			return code, usualLatency, false
		}
		return noFault(c)
	}
}

func inZoneA(c call) bool { return c.zone == "eu/a" }

// loadedService is a service under steady real calls, which both ends count as Istio's proxies do.
type loadedService struct {
	*service
	*watchedMesh

	mu    sync.Mutex
	fault fault
	// podAt names each address's pod, and its zone.
	podAt map[string]call
	seen  seenByCallers
}

// seenByCallers is what became of the calls over some time.
type seenByCallers struct {
	calls, failed int
	byPod         map[string]int
	fromZoneA     []time.Duration
}

func (s seenByCallers) errorPercent() float64 { return 100 * float64(s.failed) / float64(s.calls) }

func (s seenByCallers) medianFromZoneA() time.Duration {
	if len(s.fromZoneA) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(s.fromZoneA))[len(s.fromZoneA)/2].Round(100 * time.Microsecond)
}

// shareOf is the part of the calls that went to pods whose name holds some text.
func (s seenByCallers) shareOf(text string) float64 {
	calls := 0
	for pod, count := range s.byPod {
		if strings.Contains(pod, text) {
			calls += count
		}
	}
	return float64(calls) / float64(s.calls)
}

// hottest is the busiest pod's load over the mean of the pods that got calls.
func (s seenByCallers) hottest() float64 {
	most, all := 0, 0
	for _, calls := range s.byPod {
		most, all = max(most, calls), all+calls
	}
	return float64(most*len(s.byPod)) / float64(all)
}

// load gives each caller a rate until the test ends. metadata is the rule's.
func (m *watchedMesh) load(t *testing.T, name, metadata string, pods controlplane.Layout, perSecond float64) *loadedService {
	t.Helper()
	s := &loadedService{service: m.newService(t, name, pods), watchedMesh: m, fault: noFault, podAt: map[string]call{}}
	s.backends.Handle = s.handle
	s.findPods(t)
	s.applyRule(t, metadata, failoverPolicy)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for _, pod := range m.callers {
		zone := m.zoneOf(t, &pod)
		channel := s.dial(t, zone)
		running.Go(func() { s.keepCalling(ctx, channel, pod.Name, zone, perSecond) })
	}
	t.Cleanup(func() { stop(); running.Wait() })
	return s
}

func (s *loadedService) findPods(t *testing.T) {
	t.Helper()
	var pods corev1.PodList
	must(t, s.Client.List(t.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels{"app": s.name}))
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pod := range pods.Items {
		s.podAt[pod.Status.PodIP] = call{pod: pod.Name, zone: s.zones[pod.Status.PodIP]}
	}
}

func (s *loadedService) setFault(f fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = f
}

func (s *loadedService) series(reporter, pod string, code codes.Code) model.LabelSet {
	return model.LabelSet{
		"reporter": model.LabelValue(reporter), "namespace": namespace, "pod": model.LabelValue(pod),
		"destination_service": model.LabelValue(s.host()), "source_workload": "web",
		"response_code": "200", "response_flags": "-", "grpc_response_status": model.LabelValue(strconv.Itoa(int(code))),
	}
}

func (s *loadedService) handle(ctx context.Context, address string) error {
	s.mu.Lock()
	c, fault := s.podAt[address], s.fault
	if s.seen.byPod != nil {
		s.seen.byPod[c.pod]++
	}
	s.mu.Unlock()
	c.caller = metadata.ValueFromIncomingContext(ctx, callerHeader)[0]
	code, latency, unreported := fault(c)
	started := time.Now()
	time.Sleep(latency)
	if unreported {
		return status.Error(codes.Unavailable, "reset")
	}
	// Over the short scrapes of a quick run, a busy machine would pass for a slow zone.
	if *realTimes {
		latency = time.Since(started)
	}
	series := s.series("destination", c.pod, code)
	s.stack.Add("istio_requests_total", series, 1)
	s.stack.Add("istio_request_duration_milliseconds_count", series, 1)
	s.stack.Add("istio_request_duration_milliseconds_sum", series, 1000*latency.Seconds())
	return status.Error(code, "as the test wishes")
}

// keepCalling does not wait for one answer before the next call, as real callers do not.
func (s *loadedService) keepCalling(ctx context.Context, channel *proxyless.Client, pod, zone string, perSecond float64) {
	ctx = metadata.AppendToOutgoingContext(ctx, callerHeader, pod)
	ticker := time.NewTicker(time.Duration(float64(time.Second) / perSecond))
	defer ticker.Stop()
	var calls errgroup.Group
	calls.SetLimit(maxInFlight)
	for {
		select {
		case <-ctx.Done():
			_ = calls.Wait()
			return
		case <-ticker.C:
			calls.TryGo(func() error {
				started := time.Now()
				err := channel.Call(ctx, 1).LastError
				s.record(pod, zone, err, time.Since(started))
				return nil
			})
		}
	}
}

func (s *loadedService) record(caller, zone string, err error, took time.Duration) {
	series := s.series("source", caller, status.Code(err))
	if status.Code(err) == codes.Unavailable {
		series["response_flags"] = "UC"
	}
	s.stack.Add("istio_requests_total", series, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen.calls++
	if err != nil {
		s.seen.failed++
	}
	if zone == "eu/a" {
		s.seen.fromZoneA = append(s.seen.fromZoneA, took)
	}
}

// sample returns what the callers of each service see over the same six intervals.
func sample(services ...*loadedService) []seenByCallers {
	swap := func() (seen []seenByCallers) {
		for _, s := range services {
			s.mu.Lock()
			seen = append(seen, s.seen)
			s.seen = seenByCallers{byPod: map[string]int{}}
			s.mu.Unlock()
		}
		return seen
	}
	swap()
	time.Sleep(6 * healthInterval())
	return swap()
}
