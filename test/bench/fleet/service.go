package fleet

import (
	"fmt"
	"hash/crc32"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

// Service describes a Service with its pods, its Deployment and its DestinationRule.
type Service struct {
	Namespace, Name string
	Routing         Routing
	// Subsets is 0 for a rule with none. Pods counts those of each.
	Subsets int
	Pods    Spread
	// Unstored keeps the rule out of the cluster.
	Unstored bool
	// Stateful gives the pods a StatefulSet's labels.
	Stateful bool
	// Callers is the value of the rule's callers annotation, if any.
	Callers string
}

// Host returns the service's full name.
func (s Service) Host() string {
	return s.Name + "." + s.Namespace + ".svc.cluster.local"
}

func (s Service) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}
}

func (s Service) selector() map[string]string {
	return map[string]string{"app": s.Name}
}

// Object returns the Service itself.
func (s Service) Object() *corev1.Service {
	return &corev1.Service{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}, ObjectMeta: s.meta(),
		Spec: corev1.ServiceSpec{Selector: s.selector(), Ports: []corev1.ServicePort{{Name: "http", Port: controlplane.WorkloadPort}}},
	}
}

// placement is where one pod runs.
type placement struct {
	name, version, zone, node, address string
}

// placements depend on the service's name alone, so taking a zone's pods away moves no other.
func (f Fleet) placements(s Service) []placement {
	var placed []placement
	offset := int(crc32.ChecksumIEEE([]byte(s.Name)) >> 8)
	for subset := range max(1, s.Subsets) {
		for zone, count := range s.Pods {
			for i := range count {
				serial := offset + (i*max(1, s.Subsets)+subset)*len(Zones) + zone
				placed = append(placed, placement{
					name:    fmt.Sprintf("%s-%s-%s%d", s.Name, version(subset), Zones[zone], i),
					version: version(subset),
					zone:    Zones[zone],
					node:    controlplane.NodeName(Locality(zone), (offset+i)%(f.Nodes/len(Zones))),
					// Reserved for benchmarks (RFC 2544). Nothing is ever sent there.
					address: netip.AddrFrom4([4]byte{198, 19, byte(serial >> 8), byte(serial)}).String(),
				})
			}
		}
	}
	return placed
}

func version(subset int) string {
	return fmt.Sprint("v", subset+1)
}

// endpointsPerSlice is the EndpointSlice controller's default.
const endpointsPerSlice = 100

// Slices list a service's pods as ready.
func (f Fleet) Slices(s Service) []*discoveryv1.EndpointSlice {
	var made []*discoveryv1.EndpointSlice
	for pods := range slices.Chunk(f.placements(s), endpointsPerSlice) {
		slice := &discoveryv1.EndpointSlice{
			TypeMeta: metav1.TypeMeta{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice"},
			ObjectMeta: metav1.ObjectMeta{
				Namespace: s.Namespace, Name: fmt.Sprint(s.Name, "-", len(made)), Labels: map[string]string{discoveryv1.LabelServiceName: s.Name},
			},
			AddressType: discoveryv1.AddressTypeIPv4,
			Ports:       []discoveryv1.EndpointPort{{Name: new("http"), Port: new(controlplane.WorkloadPort), Protocol: new(corev1.ProtocolTCP)}},
		}
		for _, pod := range pods {
			slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
				Addresses: []string{pod.address}, NodeName: &pod.node, Zone: &pod.zone,
				Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true), Terminating: new(false)},
				TargetRef:  &corev1.ObjectReference{Kind: "Pod", Namespace: s.Namespace, Name: pod.name},
			})
		}
		made = append(made, slice)
	}
	return made
}
