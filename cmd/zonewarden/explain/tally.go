package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// rounded hides what floating point adds to figures such as 25 and 100.
func rounded(value float64) float64 {
	return math.Round(value*1e4) / 1e4
}

func percent(fraction float64) float64 {
	return rounded(100 * fraction)
}

func localitiesOf(callers []locality.Caller, endpoints []locality.Endpoints) []locality.Locality {
	var all []locality.Locality
	for i := range callers {
		all = append(all, callers[i].Locality)
	}
	for i := range endpoints {
		all = append(all, endpoints[i].Locality)
	}
	slices.SortFunc(all, locality.Locality.Compare)
	return slices.Compact(all)
}

// tally sums the traffic of groups of endpoints by locality.
func (q *explainer) tally(callers []locality.Caller, endpoints []locality.Endpoints) {
	traffic := q.route.Routing.Traffic(callers, endpoints)
	total := 0.0
	for i := range callers {
		total += callers[i].Demand
	}
	// With no demand at all, every share is 0.
	total = cmp.Or(total, 1)
	byLocality := func(group *locality.Endpoints) string { return group.Locality.String() }
	for i := range callers {
		to := sumBy(byLocality, traffic.Shares[i], endpoints)
		row := Row{callers[i].Locality.String(), percent(callers[i].Demand / total), to, len(to) == 0}
		q.answer.From = append(q.answer.From, row)
	}
	q.tallyZones(callers, endpoints, &traffic)
	byVersion := func(group *locality.Endpoints) string { return group.Labels["version"] }
	if versions := sumBy(byVersion, traffic.Received, endpoints); len(versions) > 1 {
		q.answer.Versions = versions
	}
	// Istio takes all that has no zone for one zone, which would read as 100% local.
	hasZone := func(group locality.Endpoints) bool { return group.Locality.Zone != "" }
	if traffic.Local+traffic.CrossZone == 0 || slices.ContainsFunc(endpoints, hasZone) {
		q.answer.LocalPercent, q.answer.CrossZonePercent = new(percent(traffic.Local)), new(percent(traffic.CrossZone))
	}
	q.answer.FailedPercent, q.answer.HottestLoad = percent(traffic.Failed), rounded(traffic.Hottest)
	q.answer.OwnFailedPercent = q.answer.FailedPercent
}

// tallyBypassed counts the pods. Whichever the caller picks, it fails if none is left.
func (q *explainer) tallyBypassed() {
	endpoints := q.survivors(q.route.Endpoints())
	q.tallyZones(nil, endpoints, nil)
	if hasReady(q.route.Endpoints()) && !hasReady(endpoints) {
		q.answer.FailedPercent = 100
	}
}

// sumBy returns percents, and leaves out zeros.
func sumBy(key func(*locality.Endpoints) string, fractions []float64, groups []locality.Endpoints) map[string]float64 {
	sums := map[string]float64{}
	for i, fraction := range fractions {
		if fraction > 0 {
			sums[key(&groups[i])] += fraction
		}
	}
	for name, sum := range sums {
		sums[name] = percent(sum)
	}
	return sums
}

// tallyZones only counts pods if traffic is nil.
func (q *explainer) tallyZones(callers []locality.Caller, endpoints []locality.Endpoints, traffic *locality.Traffic) {
	localities := localitiesOf(callers, endpoints)
	zones := make([]Zone, len(localities))
	for i, group := range endpoints {
		at, _ := slices.BinarySearchFunc(localities, group.Locality, locality.Locality.Compare)
		zone := &zones[at]
		zone.Ready, zone.Unready = zone.Ready+group.Ready, zone.Unready+group.Unready
		if traffic != nil && group.Ready > 0 {
			zone.TrafficPercent += 100 * traffic.Received[i]
			zone.PodPercent = max(zone.PodPercent, percent(traffic.Received[i]/float64(group.Ready)))
			zone.Load = max(zone.Load, rounded(traffic.Loads[i]))
		}
	}
	for i := range zones {
		zones[i].Locality, zones[i].TrafficPercent = localities[i].String(), rounded(zones[i].TrafficPercent)
	}
	q.answer.Zones = zones
}
