package locality

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

type nodesEach int

func (n nodesEach) WorkingNodes(Locality) int { return int(n) }

// The answer for a caller on a known node is the one that is compared with istiod.
func TestACallerOnAnUnknownNodeGetsTheMeanOverItsZonesNodes(t *testing.T) {
	const nodes = 4
	priorities := [][]string{nil, {HostnameLabel}, {ZoneLabel, HostnameLabel}, {"tier", HostnameLabel}, {HostnameLabel, "tier"}, {HostnameLabel + "=a-1"}, {podIndexLabel + "=0"}}
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		var groups []Endpoints
		for i := range random.IntN(10) {
			zone := []string{"a", "b"}[random.IntN(2)]
			pod := Pod{Name: fmt.Sprint("pod-", i), Node: fmt.Sprint(zone, "-", random.IntN(nodes)), Stateful: true, Ready: random.IntN(4) > 0}
			labels := map[string]string{"tier": fmt.Sprint(random.IntN(2))}
			groups = append(groups, Endpoints{Locality: Locality{Region: "eu", Zone: zone}, Labels: labels, Pods: []Pod{pod}})
		}
		endpoints := SplitByPod(groups)
		routing := Routing{
			Mode: Failover, Setting: Setting{Priority: priorities[random.IntN(len(priorities))]},
			NodeLocal: random.IntN(4) == 0, HidesUnready: random.IntN(4) == 0, nodes: nodesEach(nodes),
		}
		caller := &Caller{Locality: Locality{Region: "eu", Zone: "a"}, Labels: map[string]string{"tier": "0"}}
		left := routing.Shares(caller, endpoints)
		for node := range nodes {
			caller.Labels[HostnameLabel] = fmt.Sprint("a-", node)
			for i, share := range routing.Shares(caller, endpoints) {
				left[i] -= share / nodes
			}
		}
		for i := range left {
			if math.Abs(left[i]) > 1e-9 {
				t.Fatalf("seed %d, %+v: the share of %+v is off by %g", seed, routing, endpoints[i].Pods, left[i])
			}
		}
	}
}
