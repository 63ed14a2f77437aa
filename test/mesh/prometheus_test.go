package mesh

import (
	"fmt"
	"math"
	"testing"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
	"github.com/zonewarden/zonewarden/test/mesh/telemetry"
)

var (
	busyA = map[string]float64{"eu/a": 700, "eu/b": 100, "eu/c": 100}
	busyC = map[string]float64{"eu/a": 100, "eu/b": 100, "eu/c": 700}
	// Every service has pods 3/3/3. The busy zone may then take 40% of all traffic.
	followsDemand = outcome{local: 0.4 + 2.0/9, hottest: 1.2}
	// Demand by CPU is even, so the balancer sees no need for weights.
	ignoresDemand = outcome{local: 1, hottest: 7.0 / 3}
)

// measured is an installed balancer with a Prometheus to ask.
type measured struct {
	*mesh
	release *install.Release
	stack   *telemetry.Stack
	callers []corev1.Pod
}

func (m *measured) values(nodeLabel string) string {
	const settings = "prometheus: {url: %q, interval: 1s, window: 4s, hold: 1s, nodeLabel: %q, matchLabels: {cluster: here}}"
	return values(fmt.Sprintf(settings, m.stack.URL, nodeLabel)) + "prometheusCredentials: {secretName: prometheus, tokenKey: token, caKey: ca}"
}

func startMeasured(t *testing.T) *measured {
	t.Helper()
	m := &measured{mesh: startMesh(t, inThreeZones(1, 1, 1))}
	var err error
	m.stack, err = telemetry.Start(m.Dir)
	must(t, err)
	t.Cleanup(m.stack.Stop)
	must(t, m.AddNamespace(t.Context(), install.Namespace, nil))
	must(t, m.Client.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: install.Namespace, Name: "prometheus"},
		StringData: map[string]string{"token": m.stack.Token, "ca": m.stack.CA},
	}))
	m.release = m.install(t, m.values(""))
	must(t, m.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: "web", Pods: inThreeZones(1, 1, 1)}))
	var pods corev1.PodList
	must(t, m.Client.List(t.Context(), &pods, client.MatchingLabels{"app": "web"}))
	m.callers = pods.Items
	return m
}

// send makes the callers' sidecars report a demand, with either their pod or their node.
func (m *measured) send(t *testing.T, s *service, demand map[string]float64, byNode bool) {
	t.Helper()
	var flows []telemetry.Flow
	for _, pod := range m.callers {
		series := model.LabelSet{"reporter": "source", "cluster": "here", "destination_service": model.LabelValue(s.host())}
		if byNode {
			series["node"] = model.LabelValue(pod.Spec.NodeName)
		} else {
			series["namespace"], series["pod"] = namespace, model.LabelValue(pod.Name)
		}
		rate := demand[m.zoneOf(t, &pod)]
		flows = append(flows,
			telemetry.Flow{Labels: series.Merge(model.LabelSet{"response_code": "200"}), PerSecond: 0.9 * rate},
			telemetry.Flow{Labels: series.Merge(model.LabelSet{"response_code": "404"}), PerSecond: 0.1 * rate},
			// Counting either of these would make the demand look even.
			telemetry.Flow{Labels: series.Merge(model.LabelSet{"reporter": "destination"}), PerSecond: 5000},
			telemetry.Flow{Labels: series.Merge(model.LabelSet{"cluster": "there"}), PerSecond: 5000},
		)
	}
	m.stack.Set(s.name, flows...)
}

// awaitSource waits until the metric names a rule's source of demand, and no other.
func (m *measured) awaitSource(t *testing.T, s *service, source string) {
	t.Helper()
	const metric = "zonewarden_balancer_demand_source"
	eventually(t, func() error {
		all, err := m.release.Metric(t.Context(), metric, map[string]string{"name": s.name})
		if err != nil {
			return err
		}
		wanted, err := m.release.Metric(t.Context(), metric, map[string]string{"name": s.name, "source": source})
		if err == nil && (wanted != 1 || all != 1) {
			return fmt.Errorf("%s of %s is %v for %s, and %v in all", metric, s.name, wanted, source, all)
		}
		return err
	})
}

// events counts the Events of one reason on a service's rule.
func (m *measured) events(t *testing.T, s *service, reason string) (count int32) {
	t.Helper()
	var events corev1.EventList
	must(t, m.Client.List(t.Context(), &events, client.MatchingFields{"involvedObject.name": s.name, "reason": reason}))
	for _, event := range events.Items {
		count += event.Count
	}
	return count
}

// wantSwitch checks that a change moves a rule to another source, and that people can see it.
func (m *measured) wantSwitch(t *testing.T, s *service, source, reason string, want outcome, change func()) {
	t.Helper()
	before := m.events(t, s, reason)
	change()
	m.awaitSource(t, s, source)
	eventually(t, func() error {
		if m.events(t, s, reason) == before {
			return fmt.Errorf("%s has no new Event %s", s.name, reason)
		}
		return nil
	})
	s.awaitOutcome(t, busyA, want)
}

func TestDemandFromPrometheus(t *testing.T) {
	t.Parallel()
	m := startMeasured(t)
	newService := func(name, annotations string) *service {
		s := m.newService(t, name, inThreeZones(3, 3, 3))
		m.send(t, s, busyA, false)
		s.applyRule(t, balanceLabel+", annotations: {"+annotations+"}", failoverPolicy)
		return s
	}
	moving, broken, silent := newService("moving", ""), newService("broken", ""), newService("silent", "zonewarden.io/callers: app=web")
	roomy, tight := newService("roomy", `zonewarden.io/max-rate-per-endpoint: "300"`), newService("tight", `zonewarden.io/max-rate-per-endpoint: "160"`)
	for _, s := range []*service{moving, broken, silent, roomy, tight} {
		m.awaitSource(t, s, "prometheus")
	}

	t.Run("weights follow demand by pod", func(t *testing.T) {
		for _, s := range []*service{broken, silent, moving} {
			t.Logf("%+v", s.awaitOutcome(t, busyA, followsDemand))
		}
		m.send(t, moving, busyC, false)
		moving.awaitOutcome(t, busyC, followsDemand)
	})
	t.Run("a zone keeps its traffic up to max-rate-per-endpoint", func(t *testing.T) {
		// The mean is 100 a second. The balancer lets 2% pass as noise.
		t.Logf("%+v", tight.awaitOutcome(t, busyA, outcome{local: (3*160 + 200) / 900.0, hottest: 1.6 * 1.02}))
		roomy.awaitOutcome(t, busyA, ignoresDemand)
	})
	t.Run("NaN falls back to CPU, and a number comes back", func(t *testing.T) {
		withNaN := map[string]float64{"eu/a": 700, "eu/b": math.NaN(), "eu/c": 100}
		m.wantSwitch(t, broken, "cpu", "DemandFallback", ignoresDemand, func() { m.send(t, broken, withNaN, false) })
		m.awaitSource(t, moving, "prometheus")
		m.wantSwitch(t, broken, "prometheus", "DemandRestored", followsDemand, func() { m.send(t, broken, busyA, false) })
	})
	t.Run("no series falls back to the callers' pods", func(t *testing.T) {
		m.wantSwitch(t, silent, "callers", "DemandFallback", ignoresDemand, func() { m.stack.Set(silent.name) })
	})
	t.Run("weights follow demand by node", func(t *testing.T) {
		m.send(t, moving, busyA, true)
		must(t, m.release.Upgrade(t.Context(), m.values("node")))
		m.awaitSource(t, moving, "prometheus")
		moving.awaitOutcome(t, busyA, followsDemand)
	})
	t.Run("a stopped Prometheus falls back to CPU", func(t *testing.T) {
		m.wantSwitch(t, moving, "cpu", "DemandFallback", ignoresDemand, m.stack.Prometheus.Kill)
		failures, err := m.release.Metric(t.Context(), "zonewarden_balancer_prometheus_errors_total", nil)
		must(t, err)
		if failures == 0 {
			t.Error("no failed query was counted")
		}
	})
}
