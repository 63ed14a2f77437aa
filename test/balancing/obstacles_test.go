package balancing_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

func TestSaysWhyItCannotActAndWritesNothing(t *testing.T) {
	t.Parallel()
	service := `{"apiVersion":"v1","kind":"Service","metadata":{"name":"web"},"spec":{"clusterIP":"None","ports":[{"port":80}]}}`
	entry := `{"apiVersion":"networking.istio.io/v1","kind":"ServiceEntry","metadata":{"name":"web"},"spec":{
		"hosts":["web.%s.svc.cluster.local"],"resolution":"DNS","ports":[{"number":80,"name":"http"}]}}`
	for reason, prepare := range map[string]func(site){
		"UnknownHost":   func(site) {},
		"Headless":      func(s site) { s.apply(service) },
		"ResolvedByDNS": func(s site) { s.apply(fmt.Sprintf(entry, s.namespace)) },
		"NoRegion":      func(s site) { s.setPods("", controlplane.Layout{"/lone": 1, "eu/a": 4}) },
		"Shadowed": func(s site) {
			s.setPods("", inZones(1, 4, 4))
			s.apply(manifest(`"name":"older"`, plainSpec))
		},
		"SharedPolicy": func(s site) {
			s.setPods("", inZones(1, 4, 4))
			s.apply(manifest(`"name":"subsets"`, `{"host":"web","subsets":[{"name":"canary","labels":{"version":"canary"}}]}`))
		},
	} {
		t.Run(reason, func(t *testing.T) {
			s := newSite(t)
			prepare(s)
			s.apply(balanced(plainSpec))
			s.awaitEvent(reason, "Not balanced: ")
			s.awaitMetric("zonewarden_balancer_blocked", map[string]string{"reason": reason}, 1)
			if generation := s.kubectl("get", "destinationrule", "web", "-o", "jsonpath={.metadata.generation}"); generation != "1" {
				t.Errorf("the rule was written: %s", s.stored().JSON)
			}
		})
	}
}

func TestAnotherNamespacesPrivateServiceStaysHidden(t *testing.T) {
	t.Parallel()
	owner, outsider := newSite(t), newSite(t)
	owner.setPods("", inZones(1, 4, 4))
	owner.kubectl("annotate", "service", "web", "networking.istio.io/exportTo=.")
	outsider.apply(balanced(fmt.Sprintf(`{"host":"web.%s.svc.cluster.local","exportTo":[%[1]q],"trafficPolicy":{%s}}`, owner.namespace, outlier)))
	outsider.awaitEvent("UnknownHost", "matches no Service")
	if rule := outsider.stored(); rule.Annotations.Weights != "" {
		t.Errorf("got %s", rule.JSON)
	}
}

func TestWithdrawsWeightsThatItCanNoLongerKeepCurrent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.setPods("", inZones(1, 4, 4))
	s.apply(balanced(fullSpec), "--server-side")
	s.awaitBalanced(whole, inZones(1, 4, 4), 78.0)
	s.kubectl("label", "namespace", s.namespace, "zonewarden.io/mode=disabled")
	s.awaitAsWritten(fullSpec)
	s.awaitEvent("Disabled", "disabled in this namespace")
	s.apply(balanced(strings.Replace(fullSpec, "ROUND_ROBIN", "RANDOM", 1)), "--server-side")
}

func TestStopsFightingWhatRevertsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.setPods("", inZones(1, 4, 4))
	s.apply(balanced(plainSpec))
	for range 3 {
		s.awaitBalanced(whole, inZones(1, 4, 4), 78.0)
		// Under this name a write gets past the webhook that would put the weights back.
		must(t, s.send(balanced(plainSpec), "replace", "--field-manager=zonewarden"))
	}
	s.awaitEvent("Reverted", "something keeps removing the weights")
	s.awaitAsWritten(plainSpec)
}
