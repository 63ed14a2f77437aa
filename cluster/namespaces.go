package cluster

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Namespace holds the values of our labels on a namespace.
type Namespace struct {
	Mode, Spread, Balance string
}

// NamespaceOf reads our labels from a namespace.
func NamespaceOf(object *corev1.Namespace) Namespace {
	return Namespace{
		Mode:    object.Labels[keys.Mode],
		Spread:  object.Labels[keys.Spread],
		Balance: object.Labels[keys.Balance],
	}
}

// Namespace returns a namespace's labels, and whether the view has seen it.
func (v *View) Namespace(name string) (Namespace, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	ns := v.peek(name)
	return ns.Namespace, ns.exists
}

func (v *View) setNamespace(name string, object *corev1.Namespace) {
	ns := v.in(name)
	ns.exists = object != nil
	if !ns.exists {
		object = &corev1.Namespace{}
	}
	distribution := parseDistribution(object.Annotations[distributionAnnotation])
	controlPlanes := object.Annotations["topology.istio.io/controlPlaneClusters"]
	changed := !maps.Equal(object.Labels, ns.labels) ||
		distribution != ns.distribution ||
		controlPlanes != ns.controlPlaneClusters
	ns.controlPlaneClusters = controlPlanes
	ns.Namespace, ns.labels, ns.distribution = NamespaceOf(object), object.Labels, distribution
	if changed {
		v.changedEverywhere()
	}
}

// NamespaceLabels returns all of a namespace's labels.
func (v *View) NamespaceLabels(name string) map[string]string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.peek(name).labels
}

const distributionAnnotation = "networking.istio.io/traffic-distribution"

func parseDistribution(text string) locality.TrafficDistribution {
	switch strings.ToLower(text) {
	case "preferclose", "prefersamezone":
		return locality.PreferSameZone
	case "prefersamenode":
		return locality.PreferSameNode
	default:
		return ""
	}
}
