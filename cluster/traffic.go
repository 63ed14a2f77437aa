package cluster

import (
	"iter"
	"slices"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Traffic says where one client's calls to one host go, for each subset and port.
type Traffic struct {
	Host string
	// Service is nil if the client can see none for the host.
	Service  *Service
	Rules    Precedence
	Defaults locality.Defaults
	// Routes has one for each subset and port that the rules tell apart. The first is the default.
	Routes []Route
}

// Route is the effective policy of a subset and port, with the routing that comes of it.
type Route struct {
	locality.Policy
	Routing locality.Routing
	// Port is the port called. Scope.Port is 0 unless that port has an entry of its own.
	Port uint32
	// Unused is set when the service has no port that the policy applies to.
	Unused bool

	service *Service
}

// Traffic returns the routes that Istio gives a client for a full host name.
func (v *View) Traffic(host string, client Client) *Traffic {
	service := v.Service(host, client.Namespace)
	// A ServiceEntry's wildcard may cover the host.
	for wildcard := range ruleHosts(host) {
		if service != nil {
			break
		}
		service = v.Service(wildcard, client.Namespace)
	}
	traffic := &Traffic{Host: host, Service: service, Rules: v.Resolve(host, client)}
	traffic.Defaults = v.DefaultsFor(service, client)
	return traffic.Under(traffic.Rules.Spec())
}

// TrafficIfStored returns the routes that a rule, as its user wrote it, would give its own callers.
// They are the rule's even if another shadows it, which Rules shows. A stale view gives no service.
func (v *View) TrafficIfStored(rule *destinationrule.Rule) *Traffic {
	traffic := &Traffic{Host: v.Expand(rule.Spec.Host, rule.Namespace), Rules: v.Standing(rule)}
	if !v.Stale() {
		traffic.Service = v.Service(traffic.Host, rule.Namespace)
		traffic.Defaults = v.Defaults(traffic.Service)
	}
	return traffic.Under(traffic.Rules.WrittenFor(rule))
}

// Under returns the traffic as it would be if the rules added up to spec.
func (t Traffic) Under(spec *locality.Spec) *Traffic {
	policies := spec.Policies()
	t.Routes = make([]Route, len(policies))
	for i := range policies {
		policy := &policies[i]
		t.Routes[i] = Route{Policy: *policy, Routing: policy.Routing(t.Defaults), Port: policy.Scope.Port, service: t.Service}
	}
	if t.Service != nil && len(t.Service.Ports) > 0 {
		markUnused(t.Routes, t.Service.Ports)
	}
	return &t
}

// markUnused goes backwards, as a subset's port entries follow its default.
func markUnused(routes []Route, ports []uint32) {
	withEntry := 0
	for i := range slices.Backward(routes) {
		route := &routes[i]
		switch {
		case route.Scope.Port == 0:
			route.Unused = withEntry == len(ports)
			withEntry = 0
		case slices.Contains(ports, route.Scope.Port):
			withEntry++
		default:
			route.Unused = true
		}
	}
}

// Route returns the route of a subset and port. It reports false if no rule has the subset.
func (t *Traffic) Route(scope locality.Scope) (route Route, found bool) {
	for i := range t.Routes {
		if other := t.Routes[i].Scope; other == scope || other == (locality.Scope{Subset: scope.Subset}) {
			route, found = t.Routes[i], true
		}
	}
	route.Port = scope.Port
	return route, found
}

// UsualPort returns the first port that has no entry of its own, else the first. It is 0 with no ports.
func (t *Traffic) UsualPort(subset string) uint32 {
	if t.Service == nil || len(t.Service.Ports) == 0 {
		return 0
	}
	for _, port := range t.Service.Ports {
		if route, _ := t.Route(locality.Scope{Subset: subset, Port: port}); route.Scope.Port == 0 {
			return port
		}
	}
	return t.Service.Ports[0]
}

// Clusters yields a route for each subset on each of the service's ports, as Envoy has a cluster for each.
// A service that lists no port, as in a hand-written file, counts as having the port 0.
func (t *Traffic) Clusters() iter.Seq[Route] {
	return func(yield func(Route) bool) {
		if t.Service == nil {
			return
		}
		ports := t.Service.Ports
		if len(ports) == 0 {
			ports = []uint32{0}
		}
		for i := range t.Routes {
			if t.Routes[i].Scope.Port != 0 {
				continue
			}
			for _, port := range ports {
				route, _ := t.Route(locality.Scope{Subset: t.Routes[i].Scope.Subset, Port: port})
				if !yield(route) {
					return
				}
			}
		}
	}
}

// Endpoints returns the service's endpoints that are in the subset and serve the port.
func (r *Route) Endpoints() []locality.Endpoints {
	if r.service == nil {
		return nil
	}
	if r.Routing.ByPod() {
		return r.service.EndpointsByPod(r.Port, r.Labels)
	}
	return r.service.Endpoints(r.Port, r.Labels)
}

// Without returns a function that takes the pods of some localities out of a list of endpoints.
func Without(gone func(locality.Locality) bool) func([]locality.Endpoints) []locality.Endpoints {
	return func(endpoints []locality.Endpoints) []locality.Endpoints {
		endpoints = slices.Clone(endpoints)
		for i := range endpoints {
			if gone(endpoints[i].Locality) {
				endpoints[i].Ready, endpoints[i].Unready = 0, 0
			}
		}
		return endpoints
	}
}

// Send returns where the callers' demand ends up among Endpoints.
func (r *Route) Send(callers []locality.Caller) locality.Traffic {
	return r.Routing.Traffic(callers, r.Endpoints())
}
