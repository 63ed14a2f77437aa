package locality

import "slices"

// Mode is the way in which a routing picks endpoints.
type Mode string

// The modes.
const (
	Even       Mode = "even"
	Failover   Mode = "failover"
	Distribute Mode = "distribute"
	ZoneAware  Mode = "zone-aware"
)

// Source says whose setting won.
type Source string

// The sources, in Istio's order of precedence. They never merge.
const (
	FromRule    Source = "rule"
	FromService Source = "service"
	FromMesh    Source = "mesh"
)

// TrafficDistribution is a Service's preference. The zero value is none.
type TrafficDistribution string

// The preferences that Istio honours.
const (
	PreferSameZone TrafficDistribution = "PreferSameZone"
	PreferSameNode TrafficDistribution = "PreferSameNode"
)

var distributionSettings = map[TrafficDistribution]*Setting{
	PreferSameZone: {Priority: []string{NetworkLabel, RegionLabel, ZoneLabel}},
	PreferSameNode: {Priority: []string{NetworkLabel, RegionLabel, ZoneLabel, SubzoneLabel, HostnameLabel}},
}

// Defaults apply to a policy that has no setting of its own. The zero value is a stock mesh,
// where locality is on, and a Service with no preference.
type Defaults struct {
	Distribution TrafficDistribution
	Mesh         LoadBalancer
}

// Routing is a policy resolved against its defaults: all that decides where traffic goes.
type Routing struct {
	Mode   Mode
	Source Source
	// Setting holds the fields of the winning setting that Mode uses.
	Setting Setting
	// HidesUnready is set when istiod withholds unready endpoints from proxies.
	HidesUnready bool
}

// Routing works out which setting wins for the policy, and whether it has any effect.
func (p *Policy) Routing(defaults Defaults) Routing {
	balancer, outlier := p.Balancer(), p.Outlier()
	routing := Routing{Mode: Even, Source: FromRule}
	routing.HidesUnready = outlier != nil && outlier.MinHealthPercent > 0 && defaults.Distribution == ""
	if balancer.Passthrough {
		return routing
	}
	if balancer.Locality == nil && balancer.ZoneAware == nil {
		if preferred := distributionSettings[defaults.Distribution]; preferred != nil {
			return Routing{Mode: Failover, Source: FromService, Setting: *preferred}
		}
		balancer, routing.Source = defaults.Mesh, FromMesh
	}
	var setting Setting
	if balancer.ZoneAware != nil {
		setting = *balancer.ZoneAware
	} else if balancer.Locality != nil {
		setting = *balancer.Locality
	}
	switch {
	case setting.Off:
	case balancer.ZoneAware != nil:
		routing.Mode, routing.Setting = ZoneAware, setting
	case len(setting.Distribute) > 0:
		routing.Mode, routing.Setting = Distribute, Setting{Distribute: setting.Distribute}
	case outlier != nil:
		routing.Mode, routing.Setting = Failover, setting
	}
	return routing
}

// SameAs reports whether two routings send traffic the same way, whatever their sources.
func (r *Routing) SameAs(other *Routing) bool {
	return r.Mode == other.Mode &&
		SameRows(r.Setting.Distribute, other.Setting.Distribute) &&
		slices.Equal(r.Setting.Failover, other.Setting.Failover) &&
		slices.Equal(r.Setting.Priority, other.Setting.Priority)
}

// SameRows compares two distribute lists. The order of a row's keys does not matter.
func SameRows(a, b []Row) bool {
	if len(a) > 0 && len(a) == len(b) && &a[0] == &b[0] {
		return true
	}
	return slices.EqualFunc(a, b, func(x, y Row) bool {
		return x.From == y.From && (slices.Equal(x.To, y.To) || slices.Equal(x.SortedWeights(), y.SortedWeights()))
	})
}

// RowIndex returns the index of the first row that matches a caller, or -1.
func (s *Setting) RowIndex(caller Locality) int {
	return slices.IndexFunc(s.Distribute, func(row Row) bool { return row.From.Matches(caller) })
}

// RowFor returns the first row that matches a caller, or nil.
func (s *Setting) RowFor(caller Locality) *Row {
	if index := s.RowIndex(caller); index >= 0 {
		return &s.Distribute[index]
	}
	return nil
}
