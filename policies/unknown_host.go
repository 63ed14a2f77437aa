package policies

import (
	"cmp"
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
	switch {
	case s.service != nil && s.service.Resolution == cluster.Headless && s.usesLocality():
		found.add(Fault{Subject: s.host, With: "headless"}, "spec.host",
			"%s is headless, so callers pick the pod and locality has no effect. "+
				"Use a Service with a cluster IP, or an entry with STATIC resolution.", quote(s.spec.Host))
	case !s.state.Discovered(namespace) && !s.state.OfOtherRevision(s.object):
		found.add(Fault{With: "undiscovered"}, "spec.host",
			"the mesh's discoverySelectors leave out this namespace, so istiod never reads the rule. "+
				"Label the namespace to match them.")
	case s.service == nil && !strings.HasPrefix(s.host, "*") && precedence.Audience(s.object) == namespace:
		if why := s.whyHostIsUnknown(); why != "" {
			found.add(Fault{Subject: s.host, With: "missing"}, "spec.host", "%s %s", quote(s.spec.Host), why)
		}
	}
	return found
}

// whyHostIsUnknown returns "" where the host may yet turn up.
func (s *ruleSubject) whyHostIsUnknown() string {
	namespace := s.object.Namespace
	if long := s.state.LongForm(s.host, namespace); long != "" {
		return "matches no service, as Istio expands only names with no dot, so the rule has no effect. " +
			"Write " + quote(long) + "."
	}
	name, _, _ := strings.Cut(s.host, ".")
	local := s.state.Expand(name, namespace)
	elsewhere := s.state.Elsewhere(local, namespace)
	if s.host == strings.Replace(local, "."+namespace+".", ".", 1) {
		if s.state.Service(local, namespace) != nil {
			elsewhere = ""
		}
		return "lacks its namespace, so the rule has no effect. Write " + quote(cmp.Or(elsewhere, local)) + "."
	}
	absent := s.state.Absent(s.host, namespace)
	// Files hardly ever list the Services of Istio's own namespace, where a short name is a common slip.
	inIstios := namespace == s.state.MeshConfigMap().Namespace
	switch {
	case s.newForHost():
		return ""
	case s.spec.Host == name && elsewhere != "" && (absent || inIstios):
		return "means a Service of this namespace, and none is known, so the rule has no effect. " +
			"Did you mean " + quote(elsewhere) + "?"
	case absent && !s.spansClusters:
		return "matches no Service or ServiceEntry that this namespace can see, so the rule has no effect. " +
			"Correct it, unless it is in another cluster."
	default:
		return ""
	}
}

// usesLocality reports whether the rule leaves locality on anywhere.
func (s *ruleSubject) usesLocality() bool {
	return slices.ContainsFunc(s.distinct, func(p *route) bool { return !isOff(p.Setting()) })
}
