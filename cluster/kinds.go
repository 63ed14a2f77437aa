package cluster

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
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
	Sidecars         Kind = "Sidecar"
	Installations    Kind = "MutatingWebhookConfiguration"
)

// kindInfo says where the API server serves a kind, and how its objects enter and leave the view.
type kindInfo struct {
	kind     Kind
	resource schema.GroupVersionResource
	// A built-in kind has newObject, which Put takes. A custom kind has putJSON.
	newObject func() runtime.Object
	putJSON   func(v *View, key Key, object []byte) error
	// remove runs under the view's lock.
	remove func(v *View, key Key)
	// optional is set if a command does well enough without the kind.
	optional bool
	// labelSelector, on a custom kind, limits the objects that are read.
	labelSelector string
	// unwatched is set if only the commands need the kind, so that the chart need not grant it.
	unwatched bool
}

func coreResource(name string) schema.GroupVersionResource {
	return corev1.SchemeGroupVersion.WithResource(name)
}

func istioResource(name string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: destinationrule.Group, Version: "v1", Resource: name}
}

var kindInfos = []kindInfo{
	{
		kind: Nodes, resource: coreResource("nodes"),
		newObject: func() runtime.Object { return &corev1.Node{} },
		remove:    func(v *View, key Key) { v.setNode(key.Name, nil) },
	}, {
		kind: Namespaces, resource: coreResource("namespaces"),
		newObject: func() runtime.Object { return &corev1.Namespace{} },
		remove:    func(v *View, key Key) { v.setNamespace(key.Name, nil) },
	}, {
		kind: MeshConfig, resource: coreResource("configmaps"),
		newObject: func() runtime.Object { return &corev1.ConfigMap{} },
		// An empty configuration always parses.
		remove: func(v *View, key Key) { _ = v.setMeshConfigMap(key, &corev1.ConfigMap{}) },
	}, {
		kind: Pods, resource: coreResource("pods"),
		newObject: func() runtime.Object { return &corev1.Pod{} },
		remove:    func(v *View, key Key) { v.setPod(key, nil) },
	}, {
		kind: Services, resource: coreResource("services"),
		newObject: func() runtime.Object { return &corev1.Service{} },
		remove:    func(v *View, key Key) { v.setService(key, nil) },
	}, {
		kind: EndpointSlices, resource: discoveryv1.SchemeGroupVersion.WithResource("endpointslices"),
		newObject: func() runtime.Object { return &discoveryv1.EndpointSlice{} },
		remove:    func(v *View, key Key) { v.setSlice(key, nil) },
	}, {
		kind: WorkloadEntries, resource: istioResource("workloadentries"),
		putJSON: (*View).putWorkload,
		remove:  func(v *View, key Key) { v.setWorkload(key, nil) },
	}, {
		kind: ServiceEntries, resource: istioResource("serviceentries"),
		putJSON: (*View).putEntry,
		remove:  func(v *View, key Key) { v.setEntry(key, nil) },
	}, {
		kind: DestinationRules, resource: istioResource("destinationrules"),
		putJSON: (*View).putRuleJSON,
		remove:  func(v *View, key Key) { v.setRule(key, nil) },
	}, {
		kind: Sidecars, resource: istioResource("sidecars"),
		putJSON:  (*View).putSidecar,
		remove:   func(v *View, key Key) { v.setSidecar(key, nil) },
		optional: true, unwatched: true,
	}, {
		kind: Installations, resource: admissionv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"),
		newObject: func() runtime.Object { return &admissionv1.MutatingWebhookConfiguration{} },
		remove:    func(v *View, _ Key) { v.setInstallation(nil) },
		optional:  true,
	},
	gatewayKind(Gateways, istioResource("gateways"), func(v *View, key Key, object []byte) {
		v.gateways.setGateway(key, object)
	}),
	routeKind(VirtualServices, istioResource("virtualservices"), (*View).readVirtualService),
	routeKind(HTTPRoutes, gatewayAPIResource("httproutes"), (*View).readRoute),
	routeKind(GRPCRoutes, gatewayAPIResource("grpcroutes"), (*View).readRoute),
}

func gatewayAPIResource(name string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "gateway.networking.k8s.io", Version: "v1", Resource: name}
}

// gatewayKind takes a function that runs under the view's lock, and gets nil for an object that has gone.
func gatewayKind(kind Kind, resource schema.GroupVersionResource, set func(*View, Key, []byte)) kindInfo {
	return kindInfo{
		kind: kind, resource: resource, optional: true,
		putJSON: func(v *View, key Key, object []byte) error {
			v.mu.Lock()
			defer v.mu.Unlock()
			set(v, key, object)
			return nil
		},
		remove: func(v *View, key Key) { set(v, key, nil) },
	}
}

func routeKind(kind Kind, resource schema.GroupVersionResource, read func(*View, Key, []byte) []gatewayRoute) kindInfo {
	return gatewayKind(kind, resource, func(v *View, key Key, object []byte) {
		v.gateways.setRoutes(routeSource{kind, key}, read(v, key, object))
	})
}

var allKindInfos = slices.Concat(kindInfos, spreadKindInfos)

// Kinds lists the kinds that a command reads.
func Kinds() []Kind {
	var kinds []Kind
	for _, info := range kindInfos {
		kinds = append(kinds, info.kind)
	}
	return kinds
}

// WatchedKinds lists the kinds that a running Zonewarden follows.
func WatchedKinds() []Kind {
	var kinds []Kind
	for _, info := range allKindInfos {
		if !info.unwatched {
			kinds = append(kinds, info.kind)
		}
	}
	return kinds
}

func (k Kind) info() *kindInfo {
	return &allKindInfos[slices.IndexFunc(allKindInfos, func(info kindInfo) bool { return info.kind == k })]
}

// KindOf returns the kind of a manifest's apiVersion and kind, and whether the view holds such objects.
func KindOf(apiVersion, kind string) (Kind, bool) {
	group := schema.FromAPIVersionAndKind(apiVersion, kind).Group
	for i := range kindInfos {
		if info := &kindInfos[i]; string(info.kind) == kind && info.resource.Group == group {
			return info.kind, true
		}
	}
	return "", false
}

// Resource returns where the API server serves the kind.
func (k Kind) Resource() schema.GroupVersionResource {
	return k.info().resource
}

// Custom reports whether a CRD defines the kind, which a cluster may therefore lack.
func (k Kind) Custom() bool {
	return k.info().newObject == nil
}

// LabelSelector limits the objects of a custom kind that the view holds. It is empty for all.
func (k Kind) LabelSelector() string {
	return k.info().labelSelector
}

// Namespaced reports whether objects of the kind live in a namespace.
func (k Kind) Namespaced() bool {
	return k != Nodes && k != Namespaces && k != Installations
}

// Optional reports whether a user who may not read the kind need not be told so.
func (k Kind) Optional() bool {
	return k.info().optional
}

// OnlyObject returns the key of a kind's one object that the view holds. It is false for a kind held whole.
func (v *View) OnlyObject(kind Kind) (Key, bool) {
	switch kind {
	case MeshConfig:
		return v.MeshConfigMap(), true
	case Installations:
		return Key{Name: keys.Name}, true
	default:
		return Key{}, false
	}
}
