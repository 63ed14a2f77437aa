// Package routes puts the model's answers and istiod's in one form, so that they can be compared
// live in test/mesh and from a recording in locality's tests.
package routes

import (
	"encoding/json"
	"fmt"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// GroupLabel tells apart the endpoints of one locality, as the model knows no addresses.
const GroupLabel = "group"

// Passthrough is the only key in the Shares of a cluster that bypasses load balancing.
const Passthrough = "passthrough"

// Shares holds the part of a caller's traffic that each Group receives. It is empty if calls fail.
type Shares map[string]float64

// Table holds one caller's Shares by the name of Envoy's cluster.
type Table map[string]Shares

// Caller is a workload with a sidecar.
type Caller struct {
	Namespace string            `json:"namespace"`
	Locality  string            `json:"locality"`
	Labels    map[string]string `json:"labels,omitempty"`
}

// Recording holds the objects of a cluster, and where istiod sent traffic among them.
type Recording struct {
	Objects []json.RawMessage `json:"objects"`
	Answers []Answer          `json:"answers"`
}

// Answer is istiod's word on one caller and host.
type Answer struct {
	Caller Caller `json:"caller"`
	Host   string `json:"host"`
	Table  Table  `json:"table"`
}

// Group names the endpoints of a locality that have one value of GroupLabel.
func Group(at locality.Locality, label string) string {
	return at.String() + " " + label
}

// ClusterName is Istio's name for the Envoy cluster of a host's subset and port.
func ClusterName(host string, scope locality.Scope) string {
	return fmt.Sprintf("outbound|%d|%s|%s", scope.Port, scope.Subset, host)
}

// Predict asks the model about every subset and port of a host. It also counts the routings used.
func Predict(view *cluster.View, caller Caller, host string) (Table, map[locality.Mode]int) {
	service := view.Service(host, caller.Namespace)
	if service == nil {
		return nil, nil
	}
	client := cluster.Client{Namespace: caller.Namespace, Labels: caller.Labels}
	if _, hidden := view.HidingSidecar(host, service, client); hidden {
		return nil, nil
	}
	traffic := view.Traffic(host, client)
	from := locality.Caller{Locality: locality.Parse(caller.Locality), Labels: caller.Labels}
	table, modes := Table{}, map[locality.Mode]int{}
	for route := range traffic.Clusters() {
		if route.Port == 0 {
			continue
		}
		modes[route.Routing.Mode]++
		table[ClusterName(host, locality.Scope{Subset: route.Scope.Subset, Port: route.Port})] = shares(&route, from)
	}
	return table, modes
}

func shares(route *cluster.Route, caller locality.Caller) Shares {
	if route.Balancer().Passthrough {
		return Shares{Passthrough: 1}
	}
	endpoints := route.Endpoints()
	byGroup := Shares{}
	for i, share := range route.Send([]locality.Caller{caller}).Shares[0] {
		if share != 0 {
			byGroup[Group(endpoints[i].Locality, endpoints[i].Labels[GroupLabel])] += share
		}
	}
	return byGroup
}

// Tolerance allows for the digits that a recording leaves out, and no more.
const Tolerance = 1e-6

// Diff describes how the model (+) departs from istiod (-), or returns "".
func Diff(istiod, model Table) string {
	return cmp.Diff(istiod, model, cmpopts.EquateApprox(0, Tolerance), cmpopts.EquateEmpty())
}
