package policies

import (
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
)

var unknownHost = Check{
	ID:           "unknown-host",
	Default:      Warn,
	Summary:      "The host matches no Service or ServiceEntry, or a headless one.",
	NeedsCluster: true,
	checkRule:    checkUnknownHost,
}

func checkUnknownHost(s *ruleSubject) {
	namespace := s.object.Namespace
	fail := func(cause, effect string) {
		s.report(Fault{Subject: s.host, With: cause}, func() (string, string) { return "spec.host", quote(s.spec.Host) + effect })
	}
	switch {
	case s.service != nil && s.service.Resolution == cluster.Headless && s.usesLocality():
		fail("headless", " is headless, so callers pick the pod and locality has no effect. Use a Service with a cluster IP, or an entry with STATIC resolution.")
	case s.service != nil || strings.HasPrefix(s.host, "*") || cluster.Audience(s.object) != namespace:
	case s.state.LongForm(s.host, namespace) != "":
		fail("missing", " matches no service, as Istio expands only names with no dot, so the rule has no effect. Write "+quote(s.state.LongForm(s.host, namespace))+".")
	case s.state.Absent(s.host, namespace) && !s.early():
		fail("missing", " matches no Service or ServiceEntry that this namespace can see, so the rule has no effect. Correct it, unless it is in another cluster.")
	}
}

// usesLocality reports whether the rule leaves locality on anywhere.
func (s *ruleSubject) usesLocality() bool {
	for p := range s.distinct() {
		if setting := p.Setting(); setting == nil || !setting.Off {
			return true
		}
	}
	return false
}
