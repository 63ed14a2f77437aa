package pacing

import (
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// The best weights sit right at the cap, so in a rollout each pod that goes would call for a
// write, and each write makes istiod push to every caller. These plans trade some locality for
// calm until the pods are at rest.

const (
	// churnChanges changes of capacity with no rest between, not all losses, look like a rollout.
	churnChanges = 3
	// tailoredWrites is how many writes a rollout gets before one that needs no successor.
	tailoredWrites = 3
)

// churn is what has happened to a service's capacity since it was last at rest.
type churn struct {
	losses, gains, writes int
	latest                time.Time
}

func (c *churn) record(lost, gained bool, settle time.Duration, now time.Time) {
	if now.Sub(c.latest) >= settle {
		*c = churn{}
	}
	if lost {
		c.losses, c.latest = c.losses+1, now
	}
	if gained {
		c.gains, c.latest = c.gains+1, now
	}
}

func (c *churn) isRollout() bool {
	return c.losses+c.gains >= churnChanges && c.gains > 0
}

// needsHeadroom reports whether a write should leave room for further changes.
func (c *churn) needsHeadroom(cause Cause) bool {
	return c.isRollout() && (cause == EndpointsLost || cause == CapBroken)
}

// forRollout returns rows with room for further changes, or the best if none keep the cap.
func forRollout(plan *planner.Scope, writesSoFar int, shrunk []locality.Locality) planner.Outcome {
	if writesSoFar >= tailoredWrites && !slices.ContainsFunc(plan.Problem.Zones, isDrained) {
		if even := plan.Evaluate(evenRows(plan.Problem.Zones)); !even.BreaksCap() {
			return even
		}
	}
	if cautious := plan.Evaluate(cautiousRows(plan, shrunk)); !cautious.BreaksCap() {
		return cautious
	}
	return plan.Best
}

// cautiousRows load every pod alike, and take the shrinking zones to be smaller still, by as
// much as half the cap lets the others make up for.
func cautiousRows(plan *planner.Scope, shrunk []locality.Locality) []locality.Row {
	// Capacities are whole numbers, so they are scaled up to take fractions of a pod away.
	const scale = 100
	problem := solver.Problem{Zones: slices.Clone(plan.Problem.Zones), AlwaysWeights: true}
	margin := int64(plan.Problem.MaxOverloadPercent / 2)
	spare := scale * plan.Capacity() * margin / (100 + margin) / int64(max(1, len(shrunk)))
	for i := range problem.Zones {
		zone := &problem.Zones[i]
		zone.Capacity *= scale
		if zone.Capacity > 0 && slices.Contains(shrunk, zone.Locality) {
			zone.Capacity = max(scale/2, zone.Capacity-spare)
		}
	}
	return solver.Solve(problem).Distribute
}

// evenRows name whole regions. istiod splits a wildcard by its endpoints, so they never go stale.
func evenRows(zones []solver.Zone) []locality.Row {
	var rows []locality.Row
	for _, zone := range zones {
		region := locality.Locality{Region: zone.Locality.Region}.Pattern()
		if zone.Capacity > 0 && (len(rows) == 0 || rows[len(rows)-1].From != region) {
			rows = append(rows, locality.Row{From: region, To: []locality.Weight{{To: region, Percent: 100}}})
		}
	}
	anywhere := []locality.Weight{{To: locality.Anywhere, Percent: 100}}
	return append(rows, locality.Row{From: locality.Anywhere, To: anywhere})
}

func isDrained(zone solver.Zone) bool { return zone.Drained }
