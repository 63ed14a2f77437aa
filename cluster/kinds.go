package cluster

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/json"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/weights"
)

// Kind is a kind of object that the view holds.
type Kind string

// The kinds.
const (
	Nodes            Kind = "Node"
	Namespaces       Kind = "Namespace"
	Services         Kind = "Service"
	EndpointSlices   Kind = "EndpointSlice"
	Pods             Kind = "Pod"
	MeshConfig       Kind = "ConfigMap"
	DestinationRules Kind = "DestinationRule"
	ServiceEntries   Kind = "ServiceEntry"
	WorkloadEntries  Kind = "WorkloadEntry"
)

var resources = map[Kind]schema.GroupVersionResource{
	Nodes:            corev1.SchemeGroupVersion.WithResource("nodes"),
	Namespaces:       corev1.SchemeGroupVersion.WithResource("namespaces"),
	Services:         corev1.SchemeGroupVersion.WithResource("services"),
	Pods:             corev1.SchemeGroupVersion.WithResource("pods"),
	MeshConfig:       corev1.SchemeGroupVersion.WithResource("configmaps"),
	EndpointSlices:   discoveryv1.SchemeGroupVersion.WithResource("endpointslices"),
	DestinationRules: {Group: destinationrule.Group, Version: "v1", Resource: "destinationrules"},
	ServiceEntries:   {Group: destinationrule.Group, Version: "v1", Resource: "serviceentries"},
	WorkloadEntries:  {Group: destinationrule.Group, Version: "v1", Resource: "workloadentries"},
}

// Kinds lists every kind.
var Kinds = []Kind{Nodes, Namespaces, MeshConfig, Pods, Services, EndpointSlices, WorkloadEntries, ServiceEntries, DestinationRules}

// KindOf reports whether the view holds objects of a manifest's apiVersion and kind.
func KindOf(apiVersion, kind string) (Kind, bool) {
	resource, held := resources[Kind(kind)]
	return Kind(kind), held && resource.Group == schema.FromAPIVersionAndKind(apiVersion, kind).Group
}

// Resource returns where the API server serves the kind.
func (k Kind) Resource() schema.GroupVersionResource {
	return resources[k]
}

// Namespaced reports whether objects of the kind live in a namespace.
func (k Kind) Namespaced() bool {
	return k != Nodes && k != Namespaces
}

// PutJSON adds or replaces an object given as valid JSON. key stands in for the object's own
// namespace and name, as a manifest may leave its namespace out.
func (v *View) PutJSON(kind Kind, key Key, object []byte) error {
	var typed runtime.Object
	switch kind {
	case DestinationRules:
		rule, err := weights.ReadStripped(string(object))
		if err == nil {
			rule.Namespace, rule.Name = key.Namespace, key.Name
			v.PutRule(rule)
		}
		return err
	case ServiceEntries:
		return v.putEntry(key, object)
	case WorkloadEntries:
		return v.putWorkload(key, object)
	case Nodes:
		typed = &corev1.Node{}
	case Namespaces:
		typed = &corev1.Namespace{}
	case Services:
		typed = &corev1.Service{}
	case Pods:
		typed = &corev1.Pod{}
	case MeshConfig:
		if key != v.MeshConfigMap() {
			return nil
		}
		typed = &corev1.ConfigMap{}
	case EndpointSlices:
		typed = &discoveryv1.EndpointSlice{}
	}
	if err := json.UnmarshalCaseSensitivePreserveInts(object, typed); err != nil {
		return err
	}
	return v.Put(key, typed)
}

// Put adds or replaces a built-in Kubernetes object.
func (v *View) Put(key Key, object runtime.Object) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch typed := object.(type) {
	case *corev1.Node:
		v.setNode(key.Name, typed)
	case *corev1.Namespace:
		v.setNamespace(key.Name, typed)
	case *corev1.Service:
		v.setService(key, typed)
	case *corev1.Pod:
		v.setPod(key, typed)
	case *discoveryv1.EndpointSlice:
		v.setSlice(key, typed)
	case *corev1.ConfigMap:
		return v.setMesh(key, typed.Data["mesh"])
	default:
		return fmt.Errorf("the view holds no %T", object)
	}
	return nil
}

// Delete removes an object.
func (v *View) Delete(kind Kind, key Key) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch kind {
	case Nodes:
		v.setNode(key.Name, nil)
	case Namespaces:
		v.setNamespace(key.Name, nil)
		key.Namespace = key.Name
	case Services:
		v.setService(key, nil)
	case Pods:
		v.setPod(key, nil)
	case EndpointSlices:
		v.setSlice(key, nil)
	case MeshConfig:
		_ = v.setMesh(key, "") // An empty configuration always parses.
	case DestinationRules:
		v.setRule(key, nil)
	case ServiceEntries:
		v.setEntry(key, nil)
	case WorkloadEntries:
		v.setWorkload(key, nil)
	}
	v.forgetIfEmpty(key.Namespace)
}
