package spread

import (
	"cmp"
	"math"
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
)

// Ranking is what an owner's running pods need.
type Ranking struct {
	// Changes lists the pods whose deletion cost should change.
	Changes []Change
	// Yields is set if the pods would be ranked, but someone else has written a cost.
	Yields bool
	// Misplaced counts the pods that are in the wrong zone, and would not be if they were made again.
	Misplaced int
	// Zones counts the pods in each zone that they can use, if any is misplaced.
	Zones map[string]int
}

// Change gives a pod a deletion cost, or with 0 takes ours away.
type Change struct {
	Pod  cluster.Replica
	Cost int32
}

// Rank works out the deletion costs of an owner's pods, and how far they are from where they belong.
func (p *Placer) Rank(replicas *cluster.Replicas) Ranking {
	policy := p.policy(replicas.Key.Namespace)
	plan := policy.plan(replicas)
	strides, known := p.strides(replicas, plan)
	if !known {
		return Ranking{}
	}
	ranking := Ranking{Yields: plan.ranks && hasForeignCost(replicas)}
	switch {
	case !plan.ranks || ranking.Yields:
		for _, pod := range replicas.Pods {
			if pod.CostBy == cluster.OurCost {
				ranking.Changes = append(ranking.Changes, Change{Pod: pod})
			}
		}
	default:
		ranking.Changes = ladder{strides: strides}.rerank(replicas.Pods)
	}
	if plan.ours && !plan.template.PrefersNodes() && !replicas.HasClaimTemplates {
		ranking.Misplaced, ranking.Zones = policy.skew(replicas, plan, strides)
	}
	return ranking
}

func (p Policy) skew(replicas *cluster.Replicas, plan plan, strides map[string]int32) (int, map[string]int) {
	zones, unlabelled := p.zones(plan.template.NodeFilter())
	if unlabelled != "" || len(zones.Usable) < 2 || len(replicas.Pods) != replicas.Replicas {
		return 0, nil
	}
	l := newLadder(replicas.Key.Name, zones.Usable, strides)
	counts := l.count(heldSlots(replicas)[:len(replicas.Pods)])
	byZone := map[string]int{}
	for i, zone := range l.zones {
		byZone[zone] = counts[i]
	}
	return l.misplaced(counts), byZone
}

// rerank leaves out pods that have no node yet, which a ReplicaSet deletes first in any case.
func (l ladder) rerank(pods []cluster.Replica) []Change {
	byZone := map[string][]cluster.Replica{}
	for _, pod := range pods {
		if pod.Node != "" {
			byZone[pod.Zone] = append(byZone[pod.Zone], pod)
		}
	}
	// Nodes with no zone may be any number of places, so ranking them as one could crowd the others.
	if len(byZone[""]) > 0 {
		return nil
	}
	// Within one zone, the ReplicaSet's own order is as good and takes no writes.
	if len(byZone) == 1 && !slices.ContainsFunc(pods, func(pod cluster.Replica) bool { return pod.Cost != 0 }) {
		return nil
	}
	var changes []Change
	for zone, inZone := range byZone {
		rank := 0
		for _, layer := range layers(inZone) {
			changes = append(changes, l.rerankLayer(zone, layer, rank)...)
			rank += len(layer)
		}
	}
	return changes
}

// layers returns each node's first pod, then each node's second, and so on, so that pods which
// share a node go first. The pod that stays longest on a node now goes on doing so.
func layers(pods []cluster.Replica) [][]cluster.Replica {
	slices.SortFunc(pods, func(a, b cluster.Replica) int {
		unranked := int32(math.MinInt32)
		return cmp.Or(cmp.Compare(cmp.Or(b.Cost, unranked), cmp.Or(a.Cost, unranked)), cmp.Compare(a.Name, b.Name))
	})
	var all [][]cluster.Replica
	onNode := map[string]int{}
	for _, pod := range pods {
		depth := onNode[pod.Node]
		onNode[pod.Node]++
		if depth == len(all) {
			all = append(all, nil)
		}
		all[depth] = append(all[depth], pod)
	}
	return all
}

// rerankLayer gives a layer the ranks from first on. Their order within it does not matter, so a pod
// that has one of them keeps it.
func (l ladder) rerankLayer(zone string, layer []cluster.Replica, first int) []Change {
	free := map[int32]bool{}
	for i := range layer {
		free[l.cost(zone, first+i)] = true
	}
	var changes []Change
	for _, pod := range layer {
		if free[pod.Cost] {
			delete(free, pod.Cost)
		} else {
			changes = append(changes, Change{Pod: pod})
		}
	}
	rank := first
	for i := range changes {
		for !free[l.cost(zone, rank)] {
			rank++
		}
		changes[i].Cost = l.cost(zone, rank)
		rank++
	}
	return changes
}
