package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// routeTarget is what a route leads to: a service's full name, or a delegate VirtualService.
type routeTarget struct {
	host     string
	delegate Key
}

// routeSource is where a route starts. Its kind is that of the object which key names: an Istio
// Gateway, a delegate VirtualService, or gatewayAPI.
type routeSource struct {
	kind Kind
	key  Key
}

// gatewayAPI stands for a Gateway of the Gateway API. Its pods carry its name, so the view need not hold it.
const gatewayAPI Kind = "Gateway.gateway.networking.k8s.io"

type gatewayRoute struct {
	from routeSource
	to   routeTarget
}

// gatewayIndex knows which gateways route to each service. It reads what it can and refuses
// nothing, as these objects only improve an estimate of demand.
type gatewayIndex struct {
	// selectors holds each Istio Gateway's choice of pods.
	selectors map[Key]map[string]string
	byObject  map[routeSource][]gatewayRoute
	sources   map[routeTarget]map[routeSource]int
}

func newGatewayIndex() gatewayIndex {
	return gatewayIndex{
		selectors: map[Key]map[string]string{},
		byObject:  map[routeSource][]gatewayRoute{},
		sources:   map[routeTarget]map[routeSource]int{},
	}
}

// setGateway takes nil for an object that has gone.
func (g *gatewayIndex) setGateway(key Key, object []byte) {
	delete(g.selectors, key)
	for name, value := range gjson.GetBytes(object, "spec.selector").Map() {
		if g.selectors[key] == nil {
			g.selectors[key] = map[string]string{}
		}
		g.selectors[key][name] = value.Str
	}
}

func (g *gatewayIndex) setRoutes(object routeSource, routes []gatewayRoute) {
	for _, route := range g.byObject[object] {
		adjust(g.sources[route.to], route.from, -1)
		if len(g.sources[route.to]) == 0 {
			delete(g.sources, route.to)
		}
	}
	delete(g.byObject, object)
	for _, route := range routes {
		if g.sources[route.to] == nil {
			g.sources[route.to] = map[routeSource]int{}
		}
		g.sources[route.to][route.from]++
		g.byObject[object] = append(g.byObject[object], route)
	}
}

// gatewaysTo may name a gateway twice.
func (g *gatewayIndex) gatewaysTo(host string) []routeSource {
	var gateways []routeSource
	for source := range g.sources[routeTarget{host: host}] {
		if source.kind != VirtualServices {
			gateways = append(gateways, source)
			continue
		}
		// Istio allows one level of delegation.
		for root := range g.sources[routeTarget{delegate: source.key}] {
			gateways = append(gateways, root)
		}
	}
	return gateways
}

// maxRoutes bounds the pairs of gateway and destination that one object adds.
const maxRoutes = 10_000

func appendRoutes(routes []gatewayRoute, sources []routeSource, target routeTarget) []gatewayRoute {
	for _, source := range sources[:min(len(sources), maxRoutes-len(routes))] {
		routes = append(routes, gatewayRoute{source, target})
	}
	return routes
}

// nameIn reads an object's name and namespace. The clones let go of the rest of its JSON.
func nameIn(reference gjson.Result, namespace string) Key {
	return Key{
		Namespace: strings.Clone(cmp.Or(reference.Get("namespace").Str, namespace)),
		Name:      strings.Clone(reference.Get("name").Str),
	}
}

func (v *View) readVirtualService(key Key, object []byte) []gatewayRoute {
	spec := gjson.GetBytes(object, "spec")
	inherited := istioGateways(spec.Get("gateways"), key.Namespace)
	if len(spec.Get("hosts").Array()) == 0 {
		inherited = []routeSource{{VirtualServices, key}}
	}
	var routes []gatewayRoute
	for _, rule := range slices.Concat(spec.Get("http").Array(), spec.Get("tls").Array(), spec.Get("tcp").Array()) {
		sources := matchedGateways(rule.Get("match").Array(), inherited, key.Namespace)
		for _, host := range rule.Get("route.#.destination.host").Array() {
			routes = appendRoutes(routes, sources, routeTarget{host: v.Expand(strings.Clone(host.Str), key.Namespace)})
		}
		if delegate := rule.Get("delegate"); delegate.Exists() {
			routes = appendRoutes(routes, sources, routeTarget{delegate: nameIn(delegate, key.Namespace)})
		}
	}
	return routes
}

// matchedGateways lets a match's own gateways replace those of the VirtualService.
func matchedGateways(matches []gjson.Result, inherited []routeSource, namespace string) []routeSource {
	var sources []routeSource
	inherits := len(matches) == 0
	for _, match := range matches {
		own := match.Get("gateways")
		inherits = inherits || len(own.Array()) == 0
		sources = append(sources, istioGateways(own, namespace)...)
	}
	if inherits {
		sources = append(sources, inherited...)
	}
	return sources
}

// istioGateways reads names such as "web", "./web", "edge/web" and "web.edge.svc.cluster.local".
func istioGateways(names gjson.Result, namespace string) []routeSource {
	var sources []routeSource
	for _, item := range names.Array() {
		text := strings.Clone(strings.TrimPrefix(item.Str, "./"))
		key := Key{Namespace: namespace, Name: text}
		if before, after, found := strings.Cut(text, "/"); found {
			key = Key{Namespace: before, Name: after}
		} else if parts := strings.Split(text, "."); len(parts) > 1 {
			key = Key{Namespace: parts[1], Name: parts[0]}
		}
		if text != "mesh" {
			sources = append(sources, routeSource{Gateways, key})
		}
	}
	return sources
}

// readRoute reads an HTTPRoute or a GRPCRoute.
func (v *View) readRoute(key Key, object []byte) []gatewayRoute {
	spec := gjson.GetBytes(object, "spec")
	var sources []routeSource
	for _, parent := range spec.Get("parentRefs").Array() {
		if cmp.Or(parent.Get("kind").Str, "Gateway") == "Gateway" {
			sources = append(sources, routeSource{gatewayAPI, nameIn(parent, key.Namespace)})
		}
	}
	var routes []gatewayRoute
	for _, backend := range spec.Get("rules.#.backendRefs|@flatten").Array() {
		named := nameIn(backend, key.Namespace)
		switch cmp.Or(backend.Get("kind").Str, "Service") {
		case "Service":
			routes = appendRoutes(routes, sources, routeTarget{host: v.Expand(named.Name, named.Namespace)})
		case "Hostname":
			// This is how Istio names a ServiceEntry's host.
			routes = appendRoutes(routes, sources, routeTarget{host: named.Name})
		}
	}
	return routes
}

// The kinds that say which gateways route to a service. Gateways are Istio's.
const (
	Gateways        Kind = "Gateway"
	VirtualServices Kind = "VirtualService"
	HTTPRoutes      Kind = "HTTPRoute"
	GRPCRoutes      Kind = "GRPCRoute"
)
