package mesh

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
	"github.com/zonewarden/zonewarden/test/mesh/telemetry"
)

var realTimes = flag.Bool("real-times", false, "run TestHealth with the default settings and a scrape every 15 s, and hold it to its deadlines")

// callsPerSecond is each caller's. There are two in each zone.
const callsPerSecond = 20

func healthInterval() time.Duration {
	if *realTimes {
		return 10 * time.Second
	}
	return time.Second
}

// watchedMesh is a balancer whose Prometheus scrapes what real calls have counted.
type watchedMesh struct {
	*measured
}

func startWatched(t *testing.T) *watchedMesh {
	t.Helper()
	m := &watchedMesh{&measured{mesh: startMesh(t, inThreeZones(1, 1, 1))}}
	var err error
	m.stack, err = telemetry.StartScraping(m.Dir, healthInterval()*3/2)
	must(t, err)
	t.Cleanup(m.stack.Stop)
	must(t, m.AddNamespace(t.Context(), install.Namespace, nil))
	must(t, m.Client.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: install.Namespace, Name: "prometheus"},
		StringData: map[string]string{"token": m.stack.Token, "ca": m.stack.CA},
	}))
	settings := values(fmt.Sprintf("prometheus: {url: %q, interval: 3s, window: 30s}, health: {interval: 1s}", m.stack.URL))
	if *realTimes {
		settings = fmt.Sprintf("replicaCount: 1\nbalancer: {prometheus: {url: %q}}\n", m.stack.URL)
	}
	m.release = m.install(t, settings+"prometheusCredentials: {secretName: prometheus, tokenKey: token, caKey: ca}")
	must(t, m.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: "web", Pods: inThreeZones(2, 2, 2)}))
	var pods corev1.PodList
	must(t, m.Client.List(t.Context(), &pods, client.MatchingLabels{"app": "web"}))
	m.callers = pods.Items
	return m
}

// balanced returns a loaded service once health has data for all its pods.
func (m *watchedMesh) balanced(t *testing.T, name string, pods controlplane.Layout) *loadedService {
	t.Helper()
	s := m.load(t, name, balanceLabel, pods, callsPerSecond)
	s.awaitMetric(t, "zonewarden_health_reporting_ratio", 1)
	return s
}

// await has time for a whole recovery.
func await(t *testing.T, check func() error) {
	t.Helper()
	var last error
	_ = wait.PollUntilContextTimeout(t.Context(), 500*time.Millisecond, 2*time.Minute+30*healthInterval(), true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	})
	must(t, last)
}

func (s *loadedService) awaitMetric(t *testing.T, name string, want float64) {
	t.Helper()
	await(t, func() error {
		got, err := s.release.Metric(t.Context(), name, map[string]string{"name": s.name})
		if err == nil && got != want {
			return fmt.Errorf("%s of %s is %v, want %v", name, s.name, got, want)
		}
		return err
	})
}

func (s *loadedService) awaitEvent(t *testing.T, reason string) {
	t.Helper()
	await(t, func() error {
		if s.events(t, s.service, reason) == 0 {
			return fmt.Errorf("%s has no Event %s", s.name, reason)
		}
		return nil
	})
}

// wantCure checks what callers see once the balancer has acted on a fault that began just now.
// With real times, that must hold from 60 seconds on.
func (s *loadedService) wantCure(t *testing.T, plain *loadedService, reason string, check func(ours, plain seenByCallers) (string, bool)) {
	t.Helper()
	began := time.Now()
	s.awaitEvent(t, reason)
	acted := time.Since(began)
	judge := func() error {
		seen := sample(s, plain)
		figures, holds := check(seen[0], seen[1])
		if !holds {
			return fmt.Errorf("%s after %v, but %s", reason, acted, figures)
		}
		t.Logf("%s after %.0f s; over the next %d calls, %s", reason, acted.Seconds(), seen[0].calls, figures)
		return nil
	}
	if !*realTimes {
		await(t, judge)
		return
	}
	if acted > time.Minute {
		t.Errorf("%s came after %v", reason, acted)
	}
	time.Sleep(time.Until(began.Add(time.Minute)))
	must(t, judge())
}

func (s *loadedService) wantRecovery(t *testing.T) {
	t.Helper()
	s.setFault(noFault)
	began := time.Now()
	s.awaitEvent(t, "ZoneRecovered")
	await(t, func() error {
		shares, err := s.shares(t.Context(), "eu/a", "")
		local := 0.0
		for address, share := range shares {
			if s.zones[address] == "eu/a" {
				local += share
			}
		}
		if err == nil && local < 0.95 {
			return fmt.Errorf("zone a keeps %.2f of its calls", local)
		}
		return err
	})
	took := time.Since(began)
	t.Logf("traffic is back %.0f s after the zone recovered", took.Seconds())
	if *realTimes && took > 5*time.Minute {
		t.Error("that is over five minutes")
	}
	time.Sleep(6 * healthInterval())
	if shifts := s.events(t, s.service, "ZoneSick"); shifts != 1 {
		t.Errorf("the zone was left %d times", shifts)
	}
}

func fewErrors(ours, plain seenByCallers) (string, bool) {
	figures := fmt.Sprintf("callers see %.2f%% errors, against %.2f%% under plain failover", ours.errorPercent(), plain.errorPercent())
	return figures, ours.errorPercent() < 0.5 && plain.errorPercent() > 5
}

func TestHealth(t *testing.T) {
	t.Parallel()
	m := startWatched(t)
	// The stories mostly wait, so they do not take turns as parallel subtests would.
	var stories sync.WaitGroup
	for name, story := range map[string]func(*testing.T){
		"a zone fails a fifth of its calls":   m.testFailingZone,
		"only its callers see a zone fail":    m.testUnansweredCalls,
		"a zone is five times slower":         m.testSlowZone,
		"nine of a zone's ten pods are out":   m.testEjectedPods,
		"no zone is left for any other fault": m.testOtherFaults,
	} {
		stories.Go(func() { t.Run(name, story) })
	}
	stories.Wait()
	t.Run("a shift outlasts its leader, but not its data", m.testLostLeaderAndData)
}

func (m *watchedMesh) sickPair(t *testing.T, name string, sick fault) (ours, plain *loadedService) {
	plain = m.load(t, name+"-plain", "", inThreeZones(4, 4, 4), callsPerSecond)
	ours = m.balanced(t, name, inThreeZones(4, 4, 4))
	// The fault falls anywhere between two scrapes.
	time.Sleep(rand.N(2 * healthInterval()))
	ours.setFault(sick)
	plain.setFault(sick)
	return ours, plain
}

func (m *watchedMesh) testFailingZone(t *testing.T) {
	s, plain := m.sickPair(t, "failing", failing(0.2, codes.Internal, inZoneA))
	s.wantCure(t, plain, "ZoneSick", fewErrors)
	s.wantRecovery(t)
}

func (m *watchedMesh) testUnansweredCalls(t *testing.T) {
	s, plain := m.sickPair(t, "unanswered", func(c call) (codes.Code, time.Duration, bool) {
		return codes.OK, usualLatency, inZoneA(c) && rand.Float64() < 0.2
	})
	s.wantCure(t, plain, "ZoneSick", fewErrors)
}

func (m *watchedMesh) testSlowZone(t *testing.T) {
	s, plain := m.sickPair(t, "slow", noFault)
	usual := sample(s)[0].medianFromZoneA()
	slow := func(c call) (codes.Code, time.Duration, bool) {
		if inZoneA(c) {
			return codes.OK, 5 * usualLatency, false
		}
		return noFault(c)
	}
	s.setFault(slow)
	plain.setFault(slow)
	s.wantCure(t, plain, "ZoneSick", func(ours, plain seenByCallers) (string, bool) {
		got, without := ours.medianFromZoneA(), plain.medianFromZoneA()
		figures := fmt.Sprintf("its callers' median is %v, against %v as usual and %v under plain failover", got, usual, without)
		if *realTimes {
			return figures, got <= usual*3/2
		}
		// A busy machine adds its own delays, so a quick run counts the calls that were made slow.
		return figures, ours.shareOf("eu-a") < 0.05 && plain.shareOf("eu-a") > 0.25
	})
	s.wantRecovery(t)
}

// istiod gives gRPC no outlier detection. Cutting a pod off makes callers skip it while it stays Ready, as ejection does.
func (m *watchedMesh) testEjectedPods(t *testing.T) {
	plain := m.load(t, "ejected-plain", "", inThreeZones(10, 7, 10), callsPerSecond)
	s := m.balanced(t, "ejected", inThreeZones(10, 7, 10))
	s.awaitOutcome(t, evenDemand, outcome{local: 0.97, hottest: 1.25})
	for _, each := range []*loadedService{s, plain} {
		addresses := slices.SortedFunc(maps.Keys(each.zones), func(a, b string) int { return strings.Compare(each.zones[a], each.zones[b]) })
		must(t, each.backends.Serve(addresses[9:]...))
	}
	s.wantCure(t, plain, "PodsNotServing", func(ours, plain seenByCallers) (string, bool) {
		figures := fmt.Sprintf("the hottest pod has %.2f times the mean, against %.2f under gRPC's plain failover", ours.hottest(), plain.hottest())
		return figures, ours.hottest() <= 1.3 && len(ours.byPod) == 18
	})
	s.awaitMetric(t, "zonewarden_health_pods_not_serving", 9)
	s.serve(t)
	s.awaitEvent(t, "PodsServing")
}

func (m *watchedMesh) testOtherFaults(t *testing.T) {
	firstCaller := func(c call) bool { return c.caller == "web-eu-a-0" }
	faults := map[string]fault{
		"everywhere":   failing(0.4, codes.Internal, func(call) bool { return true }),
		"one-pod":      failing(1, codes.Internal, func(c call) bool { return strings.HasSuffix(c.pod, "eu-a-0") }),
		"bad-requests": failing(0.5, codes.InvalidArgument, func(c call) bool { return strings.HasPrefix(c.caller, "web-eu-a") }),
		"bad-caller":   failing(0.8, codes.Internal, firstCaller),
	}
	services := []*loadedService{m.load(t, "quiet", balanceLabel, inThreeZones(2, 2, 2), 0.02)}
	services[0].setFault(failing(1, codes.Internal, inZoneA))
	for name, fault := range faults {
		s := m.balanced(t, name, inThreeZones(3, 3, 3))
		s.setFault(fault)
		services = append(services, s)
	}

	// Zone a is replaced first, by pods that are cold. Then every counter starts again.
	rolling := m.balanced(t, "rollout", inThreeZones(3, 3, 3))
	cold := failing(0.3, codes.Internal, func(c call) bool { return strings.Contains(c.pod, "-v2-") })
	rolling.setFault(cold)
	rolling.scale(t, "v2", inThreeZones(3, 0, 0))
	rolling.findPods(t)
	rolling.serve(t)
	rolling.scale(t, "", inThreeZones(0, 3, 3))
	time.Sleep(6 * healthInterval())
	rolling.setFault(noFault)
	m.stack.Restart(rolling.host())
	time.Sleep(10 * healthInterval())

	for _, s := range append(services, rolling) {
		if m.events(t, s.service, "ZoneSick") > 0 {
			t.Errorf("a zone of %s was left", s.name)
		}
	}
}

func (m *watchedMesh) testLostLeaderAndData(t *testing.T) {
	s := m.balanced(t, "handed-over", inThreeZones(2, 2, 2))
	s.setFault(failing(1, codes.Internal, inZoneA))
	s.awaitMetric(t, "zonewarden_health_shift_ratio", 0.97)
	generation := func() string {
		text, err := m.Kubectl(t.Context(), "get", "destinationrule", s.name, "-o=jsonpath={.metadata.generation}")
		must(t, err)
		return text.Stdout
	}
	await(t, func() error {
		if got := sample(s)[0].errorPercent(); got > 5 {
			return fmt.Errorf("callers see %.1f%% errors", got)
		}
		return nil
	})
	before := generation()
	must(t, m.release.Replace(t.Context(), m.release.Replicas()[0]))
	s.awaitMetric(t, "zonewarden_health_shift_ratio", 0.97)
	if after := generation(); after != before || m.events(t, s.service, "ZoneSick") != 1 {
		t.Errorf("the new leader took the rule from generation %s to %s, or left the zone anew", before, after)
	}
	m.stack.Prometheus.Kill()
	s.awaitEvent(t, "ShiftEnded")
	s.awaitOutcome(t, evenDemand, outcome{local: 1, hottest: 1.2})
}
