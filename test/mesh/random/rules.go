package random

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	networking "istio.io/api/networking/v1alpha3"
	istiotype "istio.io/api/type/v1beta1"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/mesh/istiod"
)

// Rule wraps a spec in a DestinationRule.
func Rule(namespace, name string, spec *networking.DestinationRule) *istiov1.DestinationRule {
	rule := &istiov1.DestinationRule{
		TypeMeta:   metav1.TypeMeta{APIVersion: istiov1.SchemeGroupVersion.String(), Kind: "DestinationRule"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	}
	proto.Merge(&rule.Spec, spec)
	return rule
}

// addRules gives a host no rule, one, or several that compete. short is "" if it has no short name.
func (w *World) addRules(host, short string, wildcards []string) {
	s := w.source
	w.Hosts = append(w.Hosts, host)
	switch roll := s.IntN(100); {
	case roll < 6:
	case roll < 30 && short != "":
		w.addRule(w.home, s.Spec(short))
	case roll < 60:
		w.addRule(w.home, s.Spec(host))
	default:
		for range 2 + s.IntN(3) {
			w.addCompetingRule(OneOf(s, append([]string{host, host, host}, wildcards...)...))
		}
	}
}

func (w *World) addCompetingRule(host string) {
	s := w.source
	namespace, spec := OneOf(s, w.home, w.home, w.home, w.away, istiod.Namespace), s.Spec(host)
	if s.Chance(20) {
		spec.TrafficPolicy = nil
	}
	switch roll := s.IntN(100); {
	case roll < 20:
		spec.WorkloadSelector = &istiotype.WorkloadSelector{MatchLabels: OneOf(s, map[string]string{"version": "v1"}, map[string]string{"tier": "gold"})}
	case roll < 55:
		spec.ExportTo = OneOf(s, [][]string{{"."}, {"."}, {"*"}, {namespace}, {w.other}, {".", w.other}, {w.other, w.away}}...)
	}
	w.addRule(namespace, spec)
}

// addRule picks a name whose order says nothing about the rule's age.
func (w *World) addRule(namespace string, spec *networking.DestinationRule) {
	age := w.source.IntN(len(w.Rules))
	w.Rules[age] = append(w.Rules[age], Rule(namespace, fmt.Sprintf("rule-%08x", w.source.Uint32()), spec))
	slices.SortFunc(w.Rules[age], func(a, b client.Object) int { return strings.Compare(a.GetName(), b.GetName()) })
}
