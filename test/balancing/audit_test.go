package balancing_test

import (
	"errors"
	"strings"
	"testing"
	"unicode"
)

const ownZone = `{"host":"web","trafficPolicy":{"loadBalancer":{"localityLbSetting":{"distribute":[
	{"from":"eu/a/*","to":{"eu/a/*":100}},{"from":"*","to":{"*":100}}]}}}}`

func TestAuditReportsAZoneThatEmptiedOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.setPods("", inZones(4, 4, 4))
	s.apply(manifest(`"name":"web"`, ownZone))
	s.awaitEvent("SingleDestination", "[single-destination]")
	version := s.stored().ResourceVersion

	s.setPods("", inZones(0, 4, 4))
	s.awaitEvent("BlackHole", `calls from "eu/a/*" fail`)
	s.awaitMetric("zonewarden_audit_findings", map[string]string{"rule": "black-hole"}, 1)
	s.setPods("", inZones(4, 4, 4))
	s.awaitMetric("zonewarden_audit_findings", map[string]string{"rule": "black-hole"}, 0)

	// Three passes have now seen the first finding.
	if events := s.events("SingleDestination"); len(events) != 1 || events[0].Count != 1 || !events[0].LastTimestamp.Equal(&events[0].FirstTimestamp) {
		t.Errorf("want one Event, once: %v", events)
	}
	if s.stored().ResourceVersion != version {
		t.Error("the audit changed the rule")
	}
}

func TestAuditReportsWhatWasAdmittedBefore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.kubectl("label", "namespace", s.namespace, "zonewarden.io/mode=disabled")
	s.apply(manifest(`"name":"web"`, strings.Replace(ownZone, `{"eu/a/*":100}`, `{"eu/\u001b[2J\n\u202e/*":90}`, 1)))
	s.eventually(func() error {
		// The webhook learns of the label a moment after the API server does.
		if added := s.kubectl("create", "deployment", "web", "--image=web", "--dry-run=server", "-o", "json"); strings.Contains(added, "topologySpread") {
			return errors.New("still injecting")
		}
		return nil
	})
	s.kubectl("create", "deployment", "web", "--image=web", "--replicas=2")
	s.kubectl("label", "namespace", s.namespace, "zonewarden.io/mode-")

	s.kubectl("label", "namespace", s.namespace, "zonewarden.io/balanced=enabled")
	s.awaitEvent("UnknownAnnotation", `Did you mean "zonewarden.io/balance"?`)
	s.awaitEvent("WeightSum", "total 90")
	s.awaitEvent("SpreadMissing", "kubectl rollout restart")
	s.awaitEvent("UnknownLocality", `"eu/\x1b[2J\n\u202e/*"`)
	for _, event := range s.events("UnknownLocality") {
		if strings.ContainsFunc(event.Message, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("control characters in %q", event.Message)
		}
	}
}
