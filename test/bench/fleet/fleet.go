// Package fleet makes up the objects that the benchmarks run on, and puts them into files or a cluster.
package fleet

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

// Region holds all the Zones.
const Region = "eu"

// Zones have as many nodes as each other, and so as much demand.
var Zones = [...]string{"a", "b", "c"}

// Locality returns "region/zone" for an index into Zones.
func Locality(zone int) string {
	return Region + "/" + Zones[zone]
}

// Spread counts pods in each of the Zones.
type Spread [len(Zones)]int

// Fleet is all that one cluster holds.
type Fleet struct {
	Nodes    int
	Services []Service
}

const servicesPerNamespace = 20

// New returns a fleet whose services have a rule, a Deployment and 25 pods each. One in four is balanced, and lies so
// unevenly that it needs weights with or without its middle zone. Its callers are named in all namespaces. One in a hundred
// has a fault, and four in five have the pods of a StatefulSet.
func New(nodes, services int) Fleet {
	f := Fleet{Nodes: nodes}
	for i := range services {
		service := Service{Namespace: fmt.Sprint("team-", i/servicesPerNamespace), Name: fmt.Sprint("service-", i), Pods: Spread{8, 8, 9}}
		service.Stateful = i%5 != 0
		switch {
		case i%4 == 3:
			service.Routing, service.Pods = Balanced, Spread{3, 8, 14}
			service.Callers = fmt.Sprint("*:app=service-", i-2)
		case i%100 == 2:
			service.Routing = ShortWeights
		case i%4 == 1:
			service.Routing = Failover
		}
		f.Services = append(f.Services, service)
	}
	return f
}

// With returns the services that have a routing.
func (f Fleet) With(routing Routing) []Service {
	var services []Service
	for _, service := range f.Services {
		if service.Routing == routing {
			services = append(services, service)
		}
	}
	return services
}

// Rules returns every service's rule.
func (f Fleet) Rules() []*Rule {
	rules := make([]*Rule, len(f.Services))
	for i, service := range f.Services {
		rules[i] = service.Rule()
	}
	return rules
}

func (f Fleet) String() string {
	pods := 0
	for _, service := range f.Services {
		pods += len(f.placements(service))
	}
	return fmt.Sprintf("%d nodes, %d pods, %d rules (%d balanced)", f.Nodes, pods, len(f.Services), len(f.With(Balanced)))
}

// NodeObjects list their images, which are most of a real node's size.
func (f Fleet) NodeObjects() []*corev1.Node {
	images := make([]corev1.ContainerImage, 20)
	for i := range images {
		name := fmt.Sprint("example.com/image-", i)
		images[i] = corev1.ContainerImage{Names: []string{fmt.Sprintf("%s@sha256:%064d", name, i), name + ":1.0.0"}, SizeBytes: 1 << 26}
	}
	nodes := make([]*corev1.Node, f.Nodes)
	for i := range nodes {
		nodes[i] = controlplane.NewNode(Locality(i%len(Zones)), i/len(Zones))
		nodes[i].APIVersion, nodes[i].Kind, nodes[i].Status.Images = "v1", "Node", images
	}
	return nodes
}
