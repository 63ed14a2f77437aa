// Package envoy works out where Envoy would send requests, from a cluster and its endpoints alone.
// It follows Envoy's manual on priority levels and locality weights, and shares no code with the
// model that it checks.
package envoy

import (
	"errors"
	"fmt"
	"slices"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
)

const overprovisioningPercent = 140

// Host is an endpoint that receives requests.
type Host struct {
	Address  string
	Locality *corev3.Locality
	// Share is its part of all requests.
	Share float64
}

// level holds the localities of one priority.
type level []*endpointv3.LocalityLbEndpoints

// Hosts returns the endpoints that receive requests, and none if requests fail. The proxy is taken
// to have no local cluster, so zone-aware routing stays off.
func Hosts(cluster *clusterv3.Cluster, assignment *endpointv3.ClusterLoadAssignment) ([]Host, error) {
	levels, err := levelsOf(assignment)
	if err != nil {
		return nil, err
	}
	config := cluster.GetCommonLbConfig()
	threshold := config.GetHealthyPanicThreshold()
	healthy, total := count(assignment.GetEndpoints()...)
	if healthy < total && (threshold == nil || threshold.GetValue() > 0) {
		return nil, errors.New("unhealthy endpoints beside a panic threshold are not covered")
	}
	var hosts []Host
	for priority, load := range loads(levels) {
		if load > 0 {
			hosts = append(hosts, levels[priority].hosts(float64(load)/100, config.GetLocalityWeightedLbConfig() != nil)...)
		}
	}
	return hosts, nil
}

func levelsOf(assignment *endpointv3.ClusterLoadAssignment) ([]level, error) {
	var levels []level
	seen := map[string]bool{}
	for _, group := range assignment.GetEndpoints() {
		for len(levels) <= int(group.GetPriority()) {
			levels = append(levels, nil)
		}
		levels[group.GetPriority()] = append(levels[group.GetPriority()], group)
		place := fmt.Sprint("priority ", group.GetPriority(), " of ", group.GetLocality())
		if seen[place] {
			return nil, fmt.Errorf("%s is listed twice, which is not covered", place)
		}
		seen[place] = true
	}
	return levels, nil
}

// loads returns the whole percent of requests that each priority takes.
func loads(levels []level) []int {
	health, sum := make([]int, len(levels)), 0
	for i, localities := range levels {
		if healthy, total := count(localities...); total > 0 {
			health[i] = min(100, overprovisioningPercent*healthy/total)
			sum += health[i]
		}
	}
	if sum == 0 {
		return nil
	}
	loads, left := make([]int, len(levels)), 100
	for i := range levels {
		loads[i] = min(left, health[i]*100/min(100, sum))
		left -= loads[i]
	}
	loads[slices.IndexFunc(health, func(percent int) bool { return percent > 0 })] += left
	return loads
}

// hosts picks a locality first if localities are weighted, and otherwise a host straight away.
func (l level) hosts(load float64, weighted bool) []Host {
	if !weighted {
		return spread(load, l...)
	}
	weights, sum := make([]float64, len(l)), 0.0
	for i, group := range l {
		if healthy, total := count(group); total > 0 {
			availability := min(1, overprovisioningPercent/100.0*float64(healthy)/float64(total))
			weights[i] = float64(group.GetLoadBalancingWeight().GetValue()) * availability
			sum += weights[i]
		}
	}
	var hosts []Host
	for i, group := range l {
		if weights[i] > 0 {
			hosts = append(hosts, spread(load*weights[i]/sum, group)...)
		}
	}
	return hosts
}

// spread divides a load among healthy hosts by their own weights.
func spread(load float64, groups ...*endpointv3.LocalityLbEndpoints) []Host {
	var hosts []Host
	sum := 0.0
	for _, group := range groups {
		for _, endpoint := range group.GetLbEndpoints() {
			if isHealthy(endpoint) {
				weight := float64(max(1, endpoint.GetLoadBalancingWeight().GetValue()))
				hosts = append(hosts, Host{endpoint.GetEndpoint().GetAddress().GetSocketAddress().GetAddress(), group.GetLocality(), weight})
				sum += weight
			}
		}
	}
	for i := range hosts {
		hosts[i].Share *= load / sum
	}
	return hosts
}

func count(groups ...*endpointv3.LocalityLbEndpoints) (healthy, total int) {
	for _, group := range groups {
		for _, endpoint := range group.GetLbEndpoints() {
			total++
			if isHealthy(endpoint) {
				healthy++
			}
		}
	}
	return healthy, total
}

func isHealthy(endpoint *endpointv3.LbEndpoint) bool {
	status := endpoint.GetHealthStatus()
	return status == corev3.HealthStatus_UNKNOWN || status == corev3.HealthStatus_HEALTHY
}
