package random

import (
	"fmt"
	"slices"
	"strings"

	networking "istio.io/api/networking/v1alpha3"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

// UndiscoveredLabel is on some namespaces, for discoverySelectors to leave out.
const UndiscoveredLabel = "undiscovered"

// Complicate adds what is rarer in real clusters: endpoints with no pod, entries that share a Service's host, DNS
// entries, node-local Services, labels that differ by pod, other revisions, and Sidecars.
func (w *World) Complicate() {
	s := w.source
	for _, namespace := range w.Namespaces {
		if s.Chance(25) {
			namespace.SetLabels(map[string]string{UndiscoveredLabel: "true"})
		}
	}
	for _, object := range w.Objects {
		w.complicateObject(object)
	}
	for _, object := range w.Slices {
		w.addPodlessEndpoints(object.(*discoveryv1.EndpointSlice))
	}
	for _, object := range slices.Concat(w.Rules[:]...) {
		w.complicateRule(object.(*istiov1.DestinationRule))
	}
	for index := range 2 {
		w.addDNSEntry(fmt.Sprint("dns-", index))
	}
	for index := range s.IntN(3) {
		w.addSidecar(index)
	}
	for i := range w.Callers {
		if caller := &w.Callers[i]; slices.Contains(nodeLocalities, caller.Locality) && s.Chance(70) {
			caller.Labels[locality.HostnameLabel] = controlplane.NodeName(caller.Locality, 0)
		}
	}
}

func (w *World) complicateObject(object client.Object) {
	s := w.source
	switch typed := object.(type) {
	case *corev1.Pod:
		if s.Chance(50) {
			typed.Labels[appsv1.StatefulSetPodNameLabel] = typed.Name
			typed.Labels[appsv1.PodIndexLabel] = typed.Name[strings.LastIndexByte(typed.Name, '-')+1:]
		}
	case *corev1.Service:
		if s.Chance(10) {
			typed.Spec.InternalTrafficPolicy = new(corev1.ServiceInternalTrafficPolicyLocal)
		}
		if !w.hasIPv6Slice(typed.Name) && s.Chance(15) {
			w.addSharingEntry(typed.Name)
		}
	case *istiov1.ServiceEntry:
		w.maybeSetRevision(typed)
	}
}

// hasIPv6Slice marks the Services that must get no other endpoints. The API server here has one address family, so
// istiod takes each of their pods for two.
func (w *World) hasIPv6Slice(service string) bool {
	return slices.ContainsFunc(w.Slices, func(object client.Object) bool {
		return object.GetLabels()[discoveryv1.LabelServiceName] == service && object.(*discoveryv1.EndpointSlice).AddressType == discoveryv1.AddressTypeIPv6
	})
}

func (w *World) maybeSetRevision(object client.Object) {
	if w.source.Chance(12) {
		object.SetLabels(map[string]string{destinationrule.RevisionLabel: OneOf(w.source, "default", "canary")})
	}
}

// addPodlessEndpoints adds endpoints that name no pod: one with a zone, and one with the address of a pod.
func (w *World) addPodlessEndpoints(slice *discoveryv1.EndpointSlice) {
	if w.hasIPv6Slice(slice.Labels[discoveryv1.LabelServiceName]) || !w.source.Chance(15) {
		return
	}
	if len(slice.Endpoints) > 0 {
		endpoint := &slice.Endpoints[0]
		// istiod knows only ready pods by their address.
		named := w.pods[slices.IndexFunc(w.pods, func(pod *corev1.Pod) bool { return pod.Name == endpoint.TargetRef.Name })]
		if named.Status.Conditions[0].Status == corev1.ConditionTrue {
			endpoint.TargetRef = nil
		}
	}
	slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{w.newAddress("")}, Zone: new("a")})
}

func (w *World) newEntry(namespace, name, host string, ports []uint32) *istiov1.ServiceEntry {
	entry := &istiov1.ServiceEntry{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: networking.ServiceEntry{
		Hosts: []string{host}, ExportTo: []string{"."}, Resolution: networking.ServiceEntry_STATIC, Location: networking.ServiceEntry_MESH_INTERNAL,
	}}
	for _, port := range ports {
		entry.Spec.Ports = append(entry.Spec.Ports, &networking.ServicePort{Number: port, Name: portName(port), Protocol: "HTTP"})
	}
	for index := range 1 + w.source.IntN(3) {
		endpoint := &networking.WorkloadEntry{}
		w.fillWorkload(endpoint, fmt.Sprint(name, "-", index), declaredLocalities)
		entry.Spec.Endpoints = append(entry.Spec.Endpoints, endpoint)
	}
	w.Objects = append(w.Objects, entry)
	return entry
}

func (w *World) addSharingEntry(service string) {
	s := w.source
	w.newEntry(OneOf(s, w.home, w.home, w.away), service+"-shared", service+"."+w.home+".svc.cluster.local", SomeOf(s, 1, 2, Ports...))
}

// addDNSEntry gives the entry a rule that all who see it get, as failoverPriority from anywhere would crash istiod.
func (w *World) addDNSEntry(name string) {
	s := w.source
	host := name + "." + w.home + ".example"
	entry := w.newEntry(w.home, name, host, Ports)
	entry.Spec.Resolution = networking.ServiceEntry_DNS
	policy := s.block()
	setting := s.Setting()
	setting.FailoverPriority = nil
	policy.LoadBalancer = &networking.LoadBalancerSettings{LocalityLbSetting: setting}
	w.Hosts = append(w.Hosts, host)
	w.addRule(w.home, &networking.DestinationRule{Host: host, TrafficPolicy: &networking.TrafficPolicy{
		LoadBalancer: policy.LoadBalancer, OutlierDetection: OneOf(s, nil, policy.OutlierDetection),
	}})
}

func (w *World) complicateRule(rule *istiov1.DestinationRule) {
	s := w.source
	w.maybeSetRevision(rule)
	for _, subset := range rule.Spec.Subsets {
		if s.Chance(12) {
			subset.Labels = OneOf(s,
				map[string]string{appsv1.PodIndexLabel: "0"},
				map[string]string{appsv1.StatefulSetPodNameLabel: OneOf(s, w.pods...).Name},
				map[string]string{locality.HostnameLabel: controlplane.NodeName("kr/a", 0)})
		}
	}
	setting := rule.Spec.GetTrafficPolicy().GetLoadBalancer().GetLocalityLbSetting()
	if len(setting.GetFailoverPriority()) > 0 && s.Chance(60) {
		// The nodes have the last label, which Istio does not give to their pods.
		added := OneOf(s, []string{locality.HostnameLabel}, []string{"tier=tin", "tier=gold"}, []string{appsv1.PodIndexLabel + "=1"}, []string{NodeLabel + "=true"})
		setting.FailoverPriority = slices.Insert(setting.FailoverPriority, s.IntN(len(setting.FailoverPriority)+1), added...)
	}
}

// NodeLabel is a label of every node.
const NodeLabel = "example.com/node"

// addSidecar names Sidecars in the order of their age, which is also istiod's order among those of one second.
func (w *World) addSidecar(index int) {
	s := w.source
	sidecar := &istiov1.Sidecar{ObjectMeta: metav1.ObjectMeta{Namespace: OneOf(s, w.home, w.away), Name: fmt.Sprint("scope-", index)}}
	w.maybeSetRevision(sidecar)
	if s.Chance(40) {
		sidecar.Spec.WorkloadSelector = &networking.WorkloadSelector{Labels: map[string]string{"version": "v1"}}
	}
	one := OneOf(s, w.Hosts...)
	hosts := OneOf(s, [][]string{{"./*"}, {w.home + "/*.local"}, {"*/*.example", w.home + "/" + one}, {"*/*", "~/" + one}, {"*/*", "~" + w.home + "/*.example"}}...)
	sidecar.Spec.Egress = []*networking.IstioEgressListener{{Hosts: hosts}}
	w.Objects = append(w.Objects, sidecar)
}
