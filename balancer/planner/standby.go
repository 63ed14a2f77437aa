package planner

import (
	"slices"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// maxEmptyZones bounds the percents that a scope's rows spend on zones where it has no pod.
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

// emptyZones returns the zones in which a scope has no pod, and which its rows must still name.
// Those are the zones of the whole service, as a subset's labels can change while the balancer is
// down. With other clusters they are also the callers' zones, where pods that we cannot see may run.
func (t *target) emptyZones(scope []locality.Endpoints, port uint32) []locality.Locality {
	var candidates, zones []locality.Locality
	for _, group := range t.endpoints(port, nil) {
		if group.Ready > 0 {
			candidates = append(candidates, group.Locality.WholeZone())
		}
	}
	for _, caller := range t.Callers {
		// A region with no endpoint here is named whole, if at all.
		sameRegion := func(zone locality.Locality) bool { return zone.Region == caller.Locality.Region }
		if t.otherClusters && slices.ContainsFunc(candidates, sameRegion) {
			candidates = append(candidates, caller.Locality.WholeZone())
		}
	}
	for _, zone := range candidates {
		if len(zones) == maxEmptyZones || !zone.Nameable() || t.options.Drains(zone) || slices.Contains(zones, zone) {
			continue
		}
		serves := func(e locality.Endpoints) bool { return e.Ready > 0 && e.Locality.WholeZone() == zone }
		if !slices.ContainsFunc(scope, serves) {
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
