package mesh

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
	"github.com/zonewarden/zonewarden/test/mesh/proxyless"
)

// The sizes that each real call is counted with.
const requestBytes, responseBytes = 3_000, 20_000

// billed is a service whose real calls are counted as a sidecar would count them.
type billed struct {
	*service
	// calls is how many each zone makes in a round.
	calls   map[string]int
	callers map[string]*proxyless.Client
}

func (m *measured) count(s *service, zone string, calls int) {
	for _, pod := range m.callers {
		if pod.Spec.NodeName != controlplane.NodeName(zone, 0) {
			continue
		}
		// The pod's sidecar counts every call a second time.
		for _, reporter := range []model.LabelValue{"source", "destination"} {
			series := model.LabelSet{
				"reporter": reporter, "cluster": "here", "destination_service": model.LabelValue(s.host()),
				"source_workload_namespace": namespace, "namespace": namespace, "pod": model.LabelValue(pod.Name),
			}
			m.stack.Add("istio_requests_total", series, float64(calls))
			m.stack.Add("istio_request_bytes_sum", series, float64(calls*requestBytes))
			m.stack.Add("istio_response_bytes_sum", series, float64(calls*responseBytes))
		}
	}
}

// round makes the calls, and returns the bytes that really crossed zones.
func (m *measured) round(t *testing.T, s *billed) (crossed float64) {
	t.Helper()
	for zone, calls := range s.calls {
		s.warmUp(t, s.callers[zone], zone)
		tally := s.callers[zone].Call(t.Context(), calls)
		must(t, tally.LastError)
		for address, answered := range tally.Answered {
			m.count(s.service, zone, answered)
			if s.zones[address] != zone {
				crossed += float64(answered * (requestBytes + responseBytes))
			}
		}
	}
	return crossed
}

// costReport is the part of the report's JSON that a script would read.
type costReport struct {
	Window      string
	PricePerGiB float64
	Services    []costLine
}

type costLine struct {
	Host                               string
	MonthlyCrossZoneGiB, MonthlySaving float64
}

// report runs the command with a token, a CA and the configuration's matchLabels.
func (m *measured) report(t *testing.T) (*costReport, error) {
	t.Helper()
	binary, err := install.Binary()
	must(t, err)
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	output, err := controlplane.Run(exec.CommandContext(t.Context(), binary, "report", "-o", "json", "--kubeconfig", m.Kubeconfig,
		"--prometheus", m.stack.URL, "--prometheus-token-file", file(m.stack.Token), "--prometheus-ca-file", file(m.stack.CA),
		"--config", file("balancer: {prometheus: {matchLabels: {cluster: here}}}")))
	if err != nil {
		return nil, err
	}
	var decoded costReport
	return &decoded, json.Unmarshal([]byte(output.Stdout), &decoded)
}

// inWindow returns a service's cross-zone bytes and predicted saving, in bytes over the report's window.
func inWindow(t *testing.T, r *costReport, s *billed) (crossed, saved float64) {
	t.Helper()
	window, err := model.ParseDuration(r.Window)
	must(t, err)
	at := slices.IndexFunc(r.Services, func(line costLine) bool { return line.Host == s.host() })
	bytesPerMonthlyGiB := (1 << 30) * time.Duration(window).Hours() / 730
	return r.Services[at].MonthlyCrossZoneGiB * bytesPerMonthlyGiB, r.Services[at].MonthlySaving / r.PricePerGiB * bytesPerMonthlyGiB
}

func TestTheReportPredictsRealBytesAndTheRealSaving(t *testing.T) {
	t.Parallel()
	m := startMeasured(t)
	must(t, m.release.Upgrade(t.Context(), values(fmt.Sprintf("prometheus: {url: %q, interval: 1s}", m.stack.URL))+
		"prometheusCredentials: {secretName: prometheus, tokenKey: token, caKey: ca}"))
	newBilled := func(name string, pods controlplane.Layout, a, b, c int) *billed {
		s := &billed{m.newService(t, name, pods), inThreeZones(a, b, c), map[string]*proxyless.Client{}}
		for _, zone := range threeZones {
			m.count(s.service, zone, 0)
			s.callers[zone] = s.dial(t, zone)
		}
		return s
	}
	// Each round is large enough that chance moves its figures by about 1%.
	plain := newBilled("plain", inThreeZones(3, 3, 3), 9000, 4500, 1500)
	byHand := newBilled("by-hand", inThreeZones(1, 2, 3), 2000, 3000, 7000)
	byHand.applyRule(t, "", `trafficPolicy: {loadBalancer: {localityLbSetting: {distribute: [
		{from: eu/a/*, to: {eu/a/*: 70, eu/b/*: 30}}, {from: "*", to: {eu/a/*: 50, eu/b/*: 30, eu/c/*: 20}}]}}}`)
	byHand.awaitOutcome(t, map[string]float64{"eu/a": 1}, outcome{local: 0.7, hottest: 4.2})

	// A rate is over the time that Prometheus has, so the calls must start well inside that.
	eventually(t, func() error {
		m.count(plain.service, "eu/a", 1)
		r, err := m.report(t)
		if err != nil {
			return err
		}
		if window, _ := model.ParseDuration(r.Window); time.Duration(window) < 15*time.Second {
			time.Sleep(time.Second)
			return fmt.Errorf("Prometheus has only %s", r.Window)
		}
		return nil
	})
	before := map[*billed]float64{plain: m.round(t, plain), byHand: m.round(t, byHand)}
	var predicted *costReport
	eventually(t, func() (err error) {
		if predicted, err = m.report(t); err != nil {
			return err
		}
		for s, sent := range before {
			if crossed, _ := inWindow(t, predicted, s); math.Abs(crossed/sent-1) > 0.05 {
				return fmt.Errorf("%s: %.0f bytes crossed zones, and the report says %.0f", s.name, sent, crossed)
			}
		}
		return nil
	})

	_, err := m.Kubectl(t.Context(), "label", "namespace", namespace, "zonewarden.io/balance=enabled")
	must(t, err)
	// The busy zone's three pods take 40% of all calls, and the other zones keep their own.
	plain.awaitOutcome(t, map[string]float64{"eu/a": 6, "eu/b": 3, "eu/c": 1}, outcome{local: 0.79, hottest: 1.22})
	for s, sent := range before {
		crossed, saving := inWindow(t, predicted, s)
		realSaving := sent - m.round(t, s)
		t.Logf("%s: crossed %.0f, reported %.0f; saved %.0f, predicted %.0f", s.name, sent, crossed, realSaving, saving)
		// The label leaves hand-written weights alone, so there 5% is of the bill.
		allowed := 0.05 * saving
		if s == byHand {
			allowed = 0.05 * sent
		}
		if math.Abs(realSaving-saving) > allowed || (saving == 0) != (s == byHand) {
			t.Errorf("%s: the label saved %.0f bytes, and the report predicted %.0f", s.name, realSaving, saving)
		}
	}
}
