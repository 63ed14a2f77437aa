package random

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/mesh/istiod"
	"github.com/zonewarden/zonewarden/test/routes"
)

var (
	nodeLocalities = []string{"kr/a", "kr/b", "kr/c", "us/a/1", "us/a/2", "us/b", "/z", ""}
	// istiod lists a zone twice if a node and a label or entry both name it with no subzone. The model
	// does not cover that, so these have a subzone or no node.
	declaredLocalities = []string{"us/a/1", "us/a/3", "kr/d", "jp/a"}
	callerLocalities   = []string{"kr/a", "kr/a", "kr/b", "kr/c", "kr/d", "us/a/1", "us/a/2", "us/a", "us/b", "jp/b", "/z", ""}
)

// Localities lists every place where a world may have an endpoint.
func Localities() []string {
	return slices.Concat(nodeLocalities, declaredLocalities)
}

// Nodes are those that the pods of every world run on.
func Nodes() controlplane.Layout {
	layout := controlplane.Layout{}
	for _, at := range nodeLocalities {
		layout[at] = 1
	}
	return layout
}

// World is three namespaces with services, rules for them and callers. Its services are exported
// only to these and to the root namespace, so many worlds can share a cluster.
type World struct {
	Namespaces []client.Object
	// Objects are the pods, services and entries, with the status that they should be given.
	Objects []client.Object
	Slices  []client.Object
	// Rules lists the DestinationRules by age and then by name. That is also Istio's order among rules
	// of one second, so it does not matter how long creating them takes.
	Rules   [3][]client.Object
	Hosts   []string
	Callers []routes.Caller
	// Groups maps each address to its endpoint's routes.GroupLabel.
	Groups map[string]string

	source Source
	// home holds the services. away holds rules and callers, and other only callers.
	home, away, other string
	pods              []*corev1.Pod
	lastAddress       netip.Addr
}

// NewWorld takes a seed below 256, which also keeps its names and addresses apart from other worlds'.
func NewWorld(seed uint8, services int) *World {
	w := &World{
		Groups: map[string]string{}, source: New(int(seed)), lastAddress: netip.AddrFrom4([4]byte{198, 19, seed, 0}),
		home: fmt.Sprint("home-", seed), away: fmt.Sprint("away-", seed), other: fmt.Sprint("other-", seed),
	}
	for _, name := range []string{w.home, w.away, w.other} {
		w.Namespaces = append(w.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	if w.source.Chance(8) {
		w.Namespaces[0].SetAnnotations(map[string]string{distributionAnnotation: "PreferSameZone"})
	}
	for group := range 8 {
		w.addPods(fmt.Sprint("pods-", group))
	}
	for index := range services {
		w.addService(fmt.Sprint("service-", index))
	}
	if w.source.Chance(35) {
		w.addCompetingRule("*." + w.home + ".svc.cluster.local")
	}
	if w.source.Chance(10) {
		w.addRule(OneOf(w.source, w.home, w.away), w.source.Spec(OneOf(w.source, "*", "*.local")))
	}
	for _, namespace := range []string{w.home, w.home, w.away, w.away, w.other} {
		w.Callers = append(w.Callers, w.source.Caller(namespace))
	}
	return w
}

// Caller returns a caller on a node that holds no endpoint.
func (s Source) Caller(namespace string) routes.Caller {
	labels := s.labels()
	labels[locality.HostnameLabel] = "elsewhere"
	return routes.Caller{Namespace: namespace, Locality: OneOf(s, callerLocalities...), Labels: labels}
}

func (s Source) labels() map[string]string {
	labels := map[string]string{"version": OneOf(s, "v1", "v2")}
	if s.Chance(70) {
		labels["tier"] = OneOf(s, "gold", "tin")
	}
	if s.Chance(35) {
		labels[locality.NetworkLabel] = OneOf(s, "east", "west")
	}
	return labels
}

func (w *World) groupLabels(group string) map[string]string {
	labels := w.source.labels()
	labels[routes.GroupLabel] = group
	return labels
}

func (w *World) newAddress(group string) string {
	w.lastAddress = w.lastAddress.Next()
	address := w.lastAddress.String()
	w.Groups[address], w.Groups[asIPv6(address)] = group, group
	return address
}

// asIPv6 gives an address its twin in the range for documentation.
func asIPv6(address string) string {
	return netip.MustParseAddr("2001:db8::" + address).String()
}

// addPods adds pods with the same labels, in one or two localities.
func (w *World) addPods(group string) {
	s := w.source
	labels := w.groupLabels(group)
	if s.Chance(20) {
		labels[OneOf(s, "istio-locality", "topology.istio.io/locality")] = strings.ReplaceAll(OneOf(s, declaredLocalities...), "/", ".")
	}
	localities := SomeOf(s, 1, 2, nodeLocalities...)
	for index := range 1 + s.IntN(4) {
		address := w.newAddress(group)
		ready := OneOf(s, corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionFalse)
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.home, Name: fmt.Sprint(group, "-", index), Labels: maps.Clone(labels)},
			Spec: corev1.PodSpec{
				NodeName:   controlplane.NodeName(OneOf(s, localities...), 0),
				Containers: []corev1.Container{{Name: "app", Image: "example.com/app"}},
			},
			Status: corev1.PodStatus{
				Phase: corev1.PodRunning, PodIP: address, PodIPs: []corev1.PodIP{{IP: address}, {IP: asIPv6(address)}},
				Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}},
			},
		}
		w.pods, w.Objects = append(w.pods, pod), append(w.Objects, pod)
	}
}

func (w *World) serviceExports() []string {
	exports := []string{OneOf(w.source, ".", w.home), w.away, istiod.Namespace}
	if w.source.Chance(90) {
		exports = append(exports, w.other)
	}
	return exports
}
