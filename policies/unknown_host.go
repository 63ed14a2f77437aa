package policies

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/precedence"
)

var unknownHost = Check{
	ID:           "unknown-host",
	Default:      Warn,
	Summary:      "The host matches no Service or ServiceEntry, or a headless one.",
	NeedsCluster: true,
	onRule:       checkUnknownHost,
}

func checkUnknownHost(s *ruleSubject) (found findings) {
	namespace := s.object.Namespace
	missing := Fault{Subject: s.host, With: "missing"}
	switch {
	case s.service != nil && s.service.Resolution == cluster.Headless && s.usesLocality():
		found.add(Fault{Subject: s.host, With: "headless"}, "spec.host",
			"%s is headless, so callers pick the pod and locality has no effect. "+
				"Use a Service with a cluster IP, or an entry with STATIC resolution.", quote(s.spec.Host))
	case s.service != nil || strings.HasPrefix(s.host, "*") || precedence.Audience(s.object) != namespace:
	case s.state.LongForm(s.host, namespace) != "":
		found.add(missing, "spec.host",
			"%s matches no service, as Istio expands only names with no dot, so the rule has no effect. Write %s.",
			quote(s.spec.Host), quote(s.state.LongForm(s.host, namespace)))
	case s.state.Absent(s.host, namespace) && !s.newForHost():
		found.add(missing, "spec.host",
			"%s matches no Service or ServiceEntry that this namespace can see, so the rule has no effect. "+
				"Correct it, unless it is in another cluster.", quote(s.spec.Host))
	}
	return found
}

// usesLocality reports whether the rule leaves locality on anywhere.
func (s *ruleSubject) usesLocality() bool {
	return slices.ContainsFunc(s.distinct, func(p *route) bool { return !isOff(p.Setting()) })
}
