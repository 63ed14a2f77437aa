package planner

import (
	"slices"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// maxEmptyZones bounds the percents that a subset's rows spend on zones where it has no pod.
const maxEmptyZones = 3

// remoteRegions returns the standby regions that only other clusters have endpoints in.
func (p *Planner) remoteRegions(t *target, standby []string) []string {
	if !p.View.SpansClusters(t.Host) {
		return nil
	}
	endpoints := t.endpoints(0, nil)
	return slices.DeleteFunc(slices.Clone(standby), func(region string) bool {
		return t.options.Drains(locality.Locality{Region: region}) ||
			slices.ContainsFunc(endpoints, func(e locality.Endpoints) bool { return e.Ready > 0 && e.Locality.Region == region })
	})
}

// emptyZones returns the zones in which the service has pods and a subset has none. A subset's
// labels can change while the balancer is down, as in a canary release, and its rows must then
// still reach a pod.
func (t *target) emptyZones(subset []locality.Endpoints, port uint32) []locality.Locality {
	var zones []locality.Locality
	for _, group := range t.endpoints(port, nil) {
		zone := group.Locality.WholeZone()
		if group.Ready == 0 || !zone.Nameable() || t.options.Drains(zone) || slices.Contains(zones, zone) {
			continue
		}
		serves := func(e locality.Endpoints) bool { return e.Ready > 0 && e.Locality.WholeZone() == zone }
		if !slices.ContainsFunc(subset, serves) && len(zones) < maxEmptyZones {
			zones = append(zones, zone)
		}
	}
	return zones
}

func (in *Input) standby() solver.Standby {
	standby := solver.Standby{None: in.Standby.None, Regions: in.Standby.Regions}
	for _, zone := range in.EmptyZones {
		standby.Absent = append(standby.Absent, zone.Pattern())
	}
	for _, region := range in.Remote {
		standby.Absent = append(standby.Absent, locality.Locality{Region: region}.Pattern())
	}
	return standby
}

// withRegionRows adds a row for the callers of each standby region that have none of their own.
// One istiod serves several clusters, and the last row would send their callers everywhere.
func (s *Scope) withRegionRows(rows []locality.Row, regions []string) []locality.Row {
	if len(rows) == 0 {
		return nil
	}
	for _, region := range regions {
		own := locality.Locality{Region: region}.Pattern()
		var largest solver.Zone
		drained := false
		for _, zone := range s.Problem.Zones {
			switch {
			case zone.Locality.Region == region:
				drained = drained || zone.Drained
			case !zone.Drained && zone.Capacity > largest.Capacity:
				largest = zone
			}
		}
		// A wildcard cannot leave a drained zone out, and with no other region the last row is as good.
		if drained || largest.Capacity == 0 {
			continue
		}
		to := []locality.Weight{{To: own, Percent: 99}, {To: largest.Locality.Pattern(), Percent: 1}}
		rows = slices.Insert(rows, len(rows)-1, locality.Row{From: own, To: to})
	}
	return rows
}
