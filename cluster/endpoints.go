package cluster

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// Resolution is how a proxy finds a service's endpoints.
type Resolution string

// The resolutions. Only Static gives istiod a list of endpoints to weigh.
const (
	Static Resolution = "static"
	DNS    Resolution = "DNS"
	// Headless is a headless Service, or an entry with resolution NONE.
	Headless Resolution = "headless"
	// Alias is an ExternalName Service.
	Alias Resolution = "ExternalName"
)

// Service is a Kubernetes Service or a ServiceEntry, with its endpoints.
type Service struct {
	Key
	Metadata
	Kind Kind
	// Selector is a Service's selector, or an entry's workloadSelector.
	Selector     map[string]string
	Resolution   Resolution
	Distribution locality.TrafficDistribution
	Ports        []uint32
	// AliasOf is the host that an ExternalName Service stands for.
	AliasOf string
	// NodeLocal is internalTrafficPolicy: Local.
	NodeLocal bool
	// TopologyMode is set by Kubernetes' annotations for topology-aware routing, which Istio ignores.
	TopologyMode bool
	// Podless is set if a slice has an endpoint that is no pod, and so has no locality.
	Podless bool
	// Ambient is set if the service's own workloads are in ambient mode.
	Ambient bool
	// Waypoint names the Gateway that ambient callers go through. It is zero if there is none.
	Waypoint Key

	all *endpointSet
	// byPort holds the ports whose endpoints are not all of them.
	byPort map[uint32]*endpointSet
}

// Endpoints returns the endpoints of a port, or of all ports for 0, that have a subset's labels.
func (s *Service) Endpoints(port uint32, subsetLabels map[string]string) []locality.Endpoints {
	if locality.HasPodKey(subsetLabels) {
		return s.EndpointsByPod(port, subsetLabels)
	}
	return cmp.Or(s.byPort[port], s.all).withLabels(subsetLabels)
}

// EndpointsByPod is Endpoints with a group for each pod, as a routing needs where its ByPod is true.
func (s *Service) EndpointsByPod(port uint32, subsetLabels map[string]string) []locality.Endpoints {
	return cmp.Or(s.byPort[port], s.all).byPod().withLabels(subsetLabels)
}

// MayHaveLabel reports false if it is certain that no endpoint has a label, such as a key of failoverPriority.
func (s *Service) MayHaveLabel(key string) bool {
	groups := s.all.groups
	if locality.IsPodKey(key) {
		groups = s.all.byPod().groups
	}
	mayHave := func(group locality.Endpoints) bool {
		podsUnknown := group.Labels == nil && len(group.Pods) > 0
		return podsUnknown || group.Label(key) != ""
	}
	suppliedByIstiod := key == locality.NetworkLabel || key == "topology.istio.io/cluster"
	return suppliedByIstiod || len(groups) == 0 || slices.ContainsFunc(groups, mayHave)
}

// Localities returns those that have an endpoint, in order.
func (s *Service) Localities() []locality.Locality {
	return s.all.localities
}

// cached keeps a service's endpoints gathered until one of their sources changes.
type cached struct {
	resolved *Service
	epoch    int
}

func (c *cached) get(epoch int, resolve func() *Service) *Service {
	if c.resolved == nil || c.epoch != epoch {
		c.resolved = resolve()
		c.epoch = epoch
	}
	return c.resolved
}

// podGrouping groups pods that have the same labels and locality.
type podGrouping map[groupingKey]locality.Endpoints

type groupingKey struct {
	at      locality.Locality
	groupID string
}

// add takes a nil group for an endpoint whose pod is unknown.
func (g podGrouping) add(pod locality.Pod, group *podGroup, at locality.Locality) {
	group = cmp.Or(group, &unknownPods)
	key := groupingKey{at, group.id}
	endpoints := g[key]
	endpoints.Locality, endpoints.Labels = at, group.labels
	endpoints.Pods = append(endpoints.Pods, pod)
	if pod.Ready {
		endpoints.Ready++
		endpoints.Roster += maphash.String(rosterSeed, pod.Name)
	} else {
		endpoints.Unready++
	}
	g[key] = endpoints
}

var (
	unknownPods podGroup
	noPods      = podGroup{id: "no pod", labels: map[string]string{}}
	rosterSeed  = maphash.MakeSeed()
)

func (g podGrouping) sorted() []locality.Endpoints {
	order := slices.SortedFunc(maps.Keys(g), func(a, b groupingKey) int {
		return cmp.Or(a.at.Compare(b.at), strings.Compare(a.groupID, b.groupID))
	})
	endpoints := make([]locality.Endpoints, len(order))
	for i, key := range order {
		endpoints[i] = g[key]
		slices.SortFunc(endpoints[i].Pods, func(a, b locality.Pod) int { return strings.Compare(a.Name, b.Name) })
	}
	return endpoints
}

// selectPods returns the groups of a namespace's pods that a selector matches.
func (v *View) selectPods(ns *namespace, selector map[string]string) []locality.Endpoints {
	shared := maps.Clone(selector)
	maps.DeleteFunc(shared, func(key, _ string) bool { return locality.IsPodKey(key) })
	selected := map[*podGroup]bool{}
	for _, group := range ns.podGroups {
		if locality.Selects(shared, group.labels) {
			selected[group] = true
		}
	}
	if len(selected) == 0 {
		return nil
	}
	grouping := podGrouping{}
	for name, p := range ns.pods {
		if p.state != podGone && selected[p.group] {
			grouping.add(p.endpoint(name, p.state == podReady), p.group, v.locate(p.group, p.node.Value(), ""))
		}
	}
	if len(shared) < len(selector) {
		return newEndpointSet(grouping.sorted()).byPod().withLabels(selector)
	}
	return grouping.sorted()
}

func (p pod) endpoint(name string, ready bool) locality.Pod {
	return locality.Pod{Name: name, Node: p.node.Value(), Stateful: p.stateful, Ready: ready}
}
