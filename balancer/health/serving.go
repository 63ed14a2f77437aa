package health

import (
	"fmt"
	"slices"
)

const (
	// A pod that gets under idleShare of what its busiest peer gets has been ejected. That peer
	// needs minPodRequests in a reading, or chance would do the same.
	idleShare      = 0.2
	minPodRequests = 20
	// A pod fails if failingShare of its calls do, while a pod in its zone is well.
	failingShare = 0.5
	// maxListed keeps the annotation small.
	maxListed = 100
)

// updateServing lists the pods that do not serve. Under failover it lists none: Envoy then moves
// traffic by itself as it ejects, and weights would only slow that down.
func (t *Tracker) updateServing(reading *Reading) []Event {
	if !reading.Weighted && !t.state.Acts() {
		return nil
	}
	var listed []string
	for i := range reading.Pods {
		seen := &t.seen[i]
		seen.record(t.doesNotServe(reading, i))
		if seen.listed {
			listed = append(listed, seen.name)
		}
	}
	// The rule names no pods in failover, so a new leader has to find them again first.
	if t.state.Failover && t.readings < confirmations {
		return nil
	}
	return t.setServing(listed, len(reading.Pods))
}

func (t *Tracker) doesNotServe(reading *Reading, i int) bool {
	pod, seen := &reading.Pods[i], &t.seen[i]
	if !pod.Reported || !seen.warm {
		return false
	}
	// A listed pod needs no new proof. Its zone gets less traffic because it is listed.
	enough := func(rate float64) bool { return seen.listed || rate*t.interval.Seconds() >= minPodRequests }
	if pod.Requests < idleShare*seen.busiestPeer && enough(seen.busiestPeer) {
		return true
	}
	isWellNeighbour := func(other Pod) bool {
		return other.Locality == pod.Locality && 100*other.Errors < t.config.ErrorPercent*other.Requests
	}
	fails := pod.Errors > failingShare*pod.Requests && enough(pod.Requests)
	return fails && slices.ContainsFunc(reading.Pods, isWellNeighbour)
}

func (p *seenPod) record(doesNotServe bool) {
	if doesNotServe == p.listed {
		p.against = 0
		return
	}
	p.against++
	if p.against == confirmations {
		p.listed, p.against = doesNotServe, 0
	}
}

func (t *Tracker) setServing(listed []string, ready int) []Event {
	before := t.state
	t.state.NotServing, t.state.Failover = listed, false
	if 2*len(listed) > ready || len(listed) > maxListed {
		t.state.NotServing, t.state.Failover = nil, true
	}
	count := fmt.Sprintf("%d of %d Ready pods fail, or have been ejected by their callers", len(listed), ready)
	switch {
	case t.state.Failover == before.Failover && slices.Equal(t.state.NotServing, before.NotServing):
		return nil
	case t.state.Failover:
		return []Event{{true, "WeightsSuspended", count + ". The weights are out, and Istio's failover applies."}}
	case len(listed) > 0:
		return []Event{{true, "PodsNotServing", count + ", and do not count as capacity: " + listPods(listed) + "."}}
	default:
		return []Event{{false, "PodsServing", "Every Ready pod counts as capacity again."}}
	}
}

// PodsNotServing counts the pods that do not serve, also when they are too many for State to name.
func (t *Tracker) PodsNotServing() int {
	count := 0
	for _, pod := range t.seen {
		if pod.listed {
			count++
		}
	}
	return count
}
