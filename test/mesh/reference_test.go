package mesh

import (
	"fmt"
	"math"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

var referenceZones = [4]string{"kr/a", "kr/b", "us/a", "us/b"}

func localityPolicy(setting string) string {
	return "trafficPolicy: {loadBalancer: {localityLbSetting: " + setting + "}}"
}

var (
	eachZoneToItself = localityPolicy(`{distribute: [{from: "kr/a/*", to: {"kr/a/*": 100}}, {from: "kr/b/*", to: {"kr/b/*": 100}},
		{from: "us/a/*", to: {"us/a/*": 100}}, {from: "us/b/*", to: {"us/b/*": 100}}]}`)
	toTheOtherRegion = localityPolicy(`{distribute: [{from: "kr/a/*", to: {"us/a/*": 20, "us/b/*": 80}}]}`)
)

// referenceRows hold pods and percents in the order of referenceZones, for a caller in kr/a.
var referenceRows = []struct {
	name, policy   string
	pods, percents [4]int
}{
	{"no-rule", "", [4]int{2, 2, 2, 2}, [4]int{25, 25, 25, 25}},
	{"enabled-alone", localityPolicy("{enabled: true}"), [4]int{2, 2, 2, 2}, [4]int{25, 25, 25, 25}},
	{"failover", failoverPolicy, [4]int{2, 2, 2, 2}, [4]int{100, 0, 0, 0}},
	{"failover-zone-empty", failoverPolicy, [4]int{0, 2, 2, 2}, [4]int{0, 100, 0, 0}},
	{"failover-region-empty", failoverPolicy, [4]int{0, 0, 2, 2}, [4]int{0, 0, 50, 50}},
	{"failover-last-pod", failoverPolicy, [4]int{1, 2, 2, 2}, [4]int{100, 0, 0, 0}},
	{"distribute-to-itself", eachZoneToItself, [4]int{2, 2, 2, 2}, [4]int{100, 0, 0, 0}},
	{"distribute-zone-empty", eachZoneToItself, [4]int{0, 2, 2, 2}, [4]int{}},
	{"distribute-20-80", toTheOtherRegion, [4]int{2, 2, 2, 2}, [4]int{0, 0, 20, 80}},
	{"no-rule-two-pods", "", [4]int{1, 1, 0, 0}, [4]int{50, 50, 0, 0}},
}

func TestReferenceScenario(t *testing.T) {
	t.Parallel()
	m := startCluster(t, controlplane.Options{}, controlplane.ReferenceNodes())
	services := make([]*service, len(referenceRows))
	for i, row := range referenceRows {
		pods := controlplane.Layout{}
		for zone, count := range row.pods {
			pods[referenceZones[zone]] = count
		}
		services[i] = m.newService(t, row.name, pods)
		if row.policy != "" {
			services[i].applyRule(t, "", row.policy)
		}
	}
	m.startIstiod(t)
	for i, row := range referenceRows {
		t.Run(row.name, func(t *testing.T) { services[i].testReferenceRow(t, row.percents) })
	}
}

func (s *service) testReferenceRow(t *testing.T, percents [4]int) {
	const calls = 3000
	eventually(t, func() error {
		shares, err := s.shares(t.Context(), referenceZones[0], "")
		if got := percentsByZone(s, shares, 1); err == nil && !near(got, percents, 1e-3) {
			return fmt.Errorf("a sidecar would send %v", got)
		}
		return err
	})
	caller := s.dial(t, referenceZones[0])
	s.warmUp(t, caller, referenceZones[0])
	tally := caller.Call(t.Context(), calls)
	got := percentsByZone(s, tally.Answered, calls)
	t.Logf("%.1f percent, and %d of %d calls failed", got, tally.Failed, calls)
	if percents == [4]int{} {
		if tally.Failed != calls || status.Code(tally.LastError) != codes.Unavailable {
			t.Errorf("want every call to find no endpoint; the last error is %v", tally.LastError)
		}
		return
	}
	// The standard error of an even split is 0.9 points.
	if tally.Failed > 0 || !near(got, percents, 4.5) {
		t.Errorf("want %v percent and no failure; the last error is %v", percents, tally.LastError)
	}
}

func percentsByZone[Amount int | float64](s *service, byAddress map[string]Amount, total float64) (percents [4]float64) {
	for i, zone := range referenceZones {
		for address, amount := range byAddress {
			if s.zones[address] == zone {
				percents[i] += 100 * float64(amount) / total
			}
		}
	}
	return percents
}

// near allows no error in a zone that should get nothing.
func near(got [4]float64, want [4]int, tolerance float64) bool {
	for i := range got {
		if math.Abs(got[i]-float64(want[i])) > tolerance || want[i] == 0 && got[i] > 0 {
			return false
		}
	}
	return true
}
