package cluster

import (
	"cmp"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync"
	"unique"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// service holds a Kubernetes Service and its slices, which may arrive before it.
type service struct {
	key  Key
	host string

	exists                  bool
	metadata                Metadata
	resolution              Resolution
	selector                map[string]string
	exportTo                []string
	aliasOf                 string
	nodeLocal, topologyMode bool
	// ports maps each number to its name.
	ports map[uint32]string
	// distribution is nil when the namespace's applies.
	distribution *locality.TrafficDistribution

	slices map[string]slice
	cached
}

type slice struct {
	ports     []string
	endpoints []sliceEndpoint
}

type sliceEndpoint struct {
	// id is the pod's name, or the address of an endpoint that is no pod.
	id           string
	node, zone   unique.Handle[string]
	isPod, ready bool
}

func (v *View) serviceFor(key Key) *service {
	ns := v.in(key.Namespace)
	if ns.services[key.Name] == nil {
		ns.services[key.Name] = &service{key: key, host: v.Expand(key.Name, key.Namespace), slices: map[string]slice{}}
	}
	return ns.services[key.Name]
}

func (v *View) expireService(s *service) {
	s.resolved = nil
	if !s.exists && len(s.slices) == 0 {
		delete(v.in(s.key.Namespace).services, s.key.Name)
	}
	v.notify(s.host)
}

func (v *View) setService(key Key, object *corev1.Service) {
	s := v.serviceFor(key)
	defer v.expireService(s)
	s.exists = object != nil
	if !s.exists {
		return
	}
	switch {
	case object.Spec.Type == corev1.ServiceTypeExternalName:
		s.resolution = Alias
	case object.Spec.ClusterIP == corev1.ClusterIPNone:
		s.resolution = Headless
	default:
		s.resolution = Static
	}
	s.metadata = newMetadata(object.UID, object.Labels, object.Annotations)
	s.selector = object.Spec.Selector
	s.aliasOf = strings.TrimSuffix(object.Spec.ExternalName, ".")
	s.exportTo = destinationrule.SplitList(object.Annotations["networking.istio.io/exportTo"])
	s.ports = make(map[uint32]string, len(object.Spec.Ports))
	for _, port := range object.Spec.Ports {
		s.ports[uint32(max(0, port.Port))] = port.Name
	}
	s.nodeLocal = ptr.Deref(object.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal
	mode := cmp.Or(
		object.Annotations[corev1.DeprecatedAnnotationTopologyAwareHints],
		object.Annotations[corev1.AnnotationTopologyMode],
	)
	s.topologyMode = strings.EqualFold(mode, "auto")
	s.distribution = nil
	preferred := parseDistribution(ptr.Deref(object.Spec.TrafficDistribution, ""))
	if annotated := object.Annotations[distributionAnnotation]; preferred != "" || annotated != "" {
		s.distribution = new(cmp.Or(preferred, parseDistribution(annotated)))
	}
}

func (v *View) setSlice(key Key, object *discoveryv1.EndpointSlice) {
	ns := v.in(key.Namespace)
	if owner, held := ns.sliceOwners[key.Name]; held {
		s := ns.services[owner]
		for _, endpoint := range s.slices[key.Name].endpoints {
			ns.removeBacker(endpoint, s)
		}
		delete(s.slices, key.Name)
		delete(ns.sliceOwners, key.Name)
		v.expireService(s)
	}
	if object == nil || object.AddressType == discoveryv1.AddressTypeFQDN {
		return
	}
	owner := object.Labels[discoveryv1.LabelServiceName]
	if owner == "" {
		return
	}
	s := v.serviceFor(Key{Namespace: key.Namespace, Name: owner})
	read := readSlice(object)
	for _, endpoint := range read.endpoints {
		if endpoint.isPod {
			ns.backers[endpoint.id] = append(ns.backers[endpoint.id], s)
		}
	}
	s.slices[key.Name] = read
	ns.sliceOwners[key.Name] = owner
	v.expireService(s)
}

// removeBacker removes one mention: a dual-stack pod stands in two slices of the same Service.
func (ns *namespace) removeBacker(endpoint sliceEndpoint, s *service) {
	backed := ns.backers[endpoint.id]
	if at := slices.Index(backed, s); at >= 0 && len(backed) > 1 {
		ns.backers[endpoint.id] = slices.Delete(backed, at, at+1)
	} else if at >= 0 {
		delete(ns.backers, endpoint.id)
	}
}

func readSlice(object *discoveryv1.EndpointSlice) slice {
	read := slice{endpoints: make([]sliceEndpoint, 0, len(object.Endpoints))}
	for _, port := range object.Ports {
		read.ports = append(read.ports, ptr.Deref(port.Name, ""))
	}
	for _, endpoint := range object.Endpoints {
		if ptr.Deref(endpoint.Conditions.Terminating, false) || len(endpoint.Addresses) == 0 {
			continue
		}
		kept := sliceEndpoint{
			id:    endpoint.Addresses[0],
			node:  unique.Make(ptr.Deref(endpoint.NodeName, "")),
			zone:  unique.Make(ptr.Deref(endpoint.Zone, "")),
			ready: ptr.Deref(endpoint.Conditions.Ready, true),
		}
		if ref := endpoint.TargetRef; ref != nil && ref.Kind == "Pod" {
			kept.id, kept.isPod = ref.Name, true
		}
		read.endpoints = append(read.endpoints, kept)
	}
	return read
}

func (v *View) resolveService(s *service) *Service {
	ns := v.peek(s.key.Namespace)
	resolved := &Service{
		Key: s.key, Kind: Services, Resolution: s.resolution, AliasOf: s.aliasOf,
		Metadata: s.metadata, Selector: s.selector, NodeLocal: s.nodeLocal, TopologyMode: s.topologyMode,
		Distribution: ptr.Deref(s.distribution, ns.distribution),
		Ports:        slices.Sorted(maps.Keys(s.ports)),
		byPort:       map[uint32]*endpointSet{},
	}
	var sources []slice
	for _, name := range slices.Sorted(maps.Keys(s.slices)) {
		sources = append(sources, s.slices[name])
	}
	entries := v.joiningEntries(s)
	resolved.all, resolved.Podless = v.serviceEndpoints(s, sources, entries)
	// Endpoints belong to a port by its name, so a named target port that some pods lack has its own.
	for number, name := range s.ports {
		portSources := slices.DeleteFunc(slices.Clone(sources), func(source slice) bool {
			return len(source.ports) > 0 && !slices.Contains(source.ports, name)
		})
		portEntries := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool {
			return !slices.Contains(e.portNames, name)
		})
		if len(portSources) < len(sources) || len(portEntries) < len(entries) {
			resolved.byPort[number], _ = v.serviceEndpoints(s, portSources, portEntries)
		}
	}
	ns.setDataplane(resolved)
	return resolved
}

// joiningEntries returns the static entries that share a Service's host and namespace. istiod pools their endpoints
// with the Service's, whoever they are exported to.
func (v *View) joiningEntries(s *service) []*entry {
	return slices.DeleteFunc(slices.Clone(v.entries[s.host]), func(e *entry) bool {
		return e.key.Namespace != s.key.Namespace || e.resolution != Static || !v.reads(e)
	})
}

func (v *View) serviceEndpoints(s *service, sources []slice, entries []*entry) (set *endpointSet, podless bool) {
	ns := v.peek(s.key.Namespace)
	groups, podless := v.sliceEndpoints(ns, sources)
	if len(s.selector) > 0 {
		// Files often hold a Service and its pods but no slice.
		if len(s.slices) == 0 && !v.isListed(EndpointSlices, s.key.Namespace) {
			groups = v.selectPods(ns, s.selector)
		}
		groups = append(groups, v.selectWorkloads(ns, s.selector)...)
	}
	for _, e := range entries {
		groups = append(groups, v.entryService(e).all.groups...)
	}
	return newEndpointSet(groups), podless
}

func (v *View) sliceEndpoints(ns *namespace, sources []slice) (groups []locality.Endpoints, podless bool) {
	grouping := podGrouping{}
	seen := map[string]bool{}
	byAddress := sync.OnceValue(ns.podsByAddress)
	for _, source := range sources {
		for _, endpoint := range source.endpoints {
			if seen[endpoint.id] {
				continue
			}
			seen[endpoint.id] = true
			name := endpoint.id
			if !endpoint.isPod {
				name = byAddress()[crc32.ChecksumIEEE([]byte(endpoint.id))]
			}
			if name == "" {
				// istiod takes a locality only from a pod, never from the slice.
				podless = true
				grouping.add(locality.Pod{Name: endpoint.id, Ready: endpoint.ready}, &noPods, locality.Locality{})
				continue
			}
			p, known := ns.pods[name]
			if !known || p.node.Value() == "" {
				p.node = endpoint.node
			}
			grouping.add(p.endpoint(name, endpoint.ready), p.group, v.locate(p.group, p.node.Value(), endpoint.zone.Value()))
		}
	}
	return grouping.sorted(), podless
}

// podsByAddress names ready pods by their address's checksum. That is how istiod finds one that a slice does not name.
func (ns *namespace) podsByAddress() map[uint32]string {
	names := make(map[uint32]string, len(ns.pods))
	for name, p := range ns.pods {
		if p.state == podReady {
			names[p.address] = name
		}
	}
	return names
}
