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

	all *endpointSet
	// byPort holds the ports whose endpoints are not all of them.
	byPort map[uint32]*endpointSet
}

// Endpoints returns the endpoints of a port, or of all ports for 0, that have a subset's labels.
func (s *Service) Endpoints(port uint32, subsetLabels map[string]string) []locality.Endpoints {
	return cmp.Or(s.byPort[port], s.all).withLabels(subsetLabels)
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

// addPod takes a nil group for an endpoint whose pod is unknown.
func (g podGrouping) addPod(id string, group *podGroup, at locality.Locality, ready bool) {
	group = cmp.Or(group, &unknownPods)
	key := groupingKey{at, group.id}
	endpoints := g[key]
	endpoints.Locality, endpoints.Labels = at, group.labels
	if ready {
		endpoints.Ready++
		endpoints.Roster += maphash.String(rosterSeed, id)
	} else {
		endpoints.Unready++
	}
	g[key] = endpoints
}

var (
	unknownPods podGroup
	rosterSeed  = maphash.MakeSeed()
)

func (g podGrouping) sorted() []locality.Endpoints {
	order := slices.SortedFunc(maps.Keys(g), func(a, b groupingKey) int {
		return cmp.Or(a.at.Compare(b.at), strings.Compare(a.groupID, b.groupID))
	})
	endpoints := make([]locality.Endpoints, len(order))
	for i, key := range order {
		endpoints[i] = g[key]
	}
	return endpoints
}

func (v *View) gatherPods(into podGrouping, ns *namespace, selector map[string]string) {
	selected := map[*podGroup]bool{}
	for _, group := range ns.podGroups {
		if locality.Selects(selector, group.labels) {
			selected[group] = true
		}
	}
	if len(selected) == 0 {
		return
	}
	for name, p := range ns.pods {
		if p.state != podGone && selected[p.group] {
			into.addPod(name, p.group, v.locate(p.group, p.node.Value(), ""), p.state == podReady)
		}
	}
}
