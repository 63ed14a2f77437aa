package locality

import (
	"cmp"
	"slices"
	"strings"
)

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

// UnreadyPolicy says whether istiod tells proxies about unready endpoints, so that they count against their zone.
// It always does for a Service with a traffic distribution.
type UnreadyPolicy int

// The policies.
const (
	// SendUnreadyUnlessPanic withholds them where a rule sets minHealthPercent. It is the default since Istio 1.31.
	SendUnreadyUnlessPanic UnreadyPolicy = iota
	WithholdUnready
	SendUnready
)

// Defaults are all that decides a routing besides the rule. The zero value is a stock mesh of the newest Istio,
// where locality is on, and a Service with no preference.
type Defaults struct {
	Distribution TrafficDistribution
	Mesh         LoadBalancer
	// MeshOutlier is the outlierDetection of the mesh's defaultTrafficPolicy.
	MeshOutlier *OutlierDetection
	Unready     UnreadyPolicy
	// DNS is set for a DNS ServiceEntry, and IgnoresPriority if istiod applies no failoverPriority to it.
	DNS, IgnoresPriority bool
	// NodeLocal is set for a Service with internalTrafficPolicy: Local.
	NodeLocal bool
	// Ztunnel is set for a caller in ambient mode where no waypoint serves the host.
	Ztunnel bool
	// Nodes may be nil.
	Nodes NodeCounter
}

// Routing is a policy resolved against its defaults: all that decides where traffic goes.
type Routing struct {
	Mode   Mode
	Source Source
	// Setting holds the fields of the winning setting that Mode uses.
	Setting Setting
	// Outlier is the outlierDetection by which Envoy ejects: the rule's, or else the mesh's. It may be nil.
	Outlier *OutlierDetection
	// HidesUnready is set when istiod withholds unready endpoints from proxies.
	HidesUnready bool
	// NodeLocal is set when a caller gets only the endpoints on its own node.
	NodeLocal bool

	// weighsLocalities has Envoy pick a locality first though istiod has set no priorities.
	weighsLocalities bool
	nodes            NodeCounter
}

// Routing works out which setting wins for the policy, and whether it has any effect.
func (p *Policy) Routing(defaults Defaults) Routing {
	if defaults.Ztunnel {
		// ztunnel reads no DestinationRule and none of the mesh's settings, and never hears of unready endpoints.
		routing := new(Policy).Routing(Defaults{
			Distribution: defaults.Distribution,
			NodeLocal:    defaults.NodeLocal,
			Nodes:        defaults.Nodes,
		})
		routing.HidesUnready = true
		return routing
	}
	routing := Routing{
		Mode:         Even,
		Source:       FromRule,
		Outlier:      p.Outlier(),
		HidesUnready: defaults.hidesUnready(p.Outlier()),
		NodeLocal:    defaults.NodeLocal,
		nodes:        defaults.Nodes,
	}
	// A subset's port entry inherits nothing, not even from the mesh.
	inSubsetPort := p.Nearest != nil && p.Nearest.Scope.Subset != "" && p.Nearest.Scope.Port != 0
	if routing.Outlier == nil && !inSubsetPort {
		routing.Outlier = defaults.MeshOutlier
	}
	balancer := p.Balancer()
	if balancer.Passthrough {
		return routing
	}
	if balancer.Locality == nil && balancer.ZoneAware == nil {
		balancer, routing.Source = defaults.fallback()
	}
	// istiod looks at the mesh's outlierDetection only where the endpoints are part of the cluster.
	failsOver := p.Outlier() != nil || routing.Source == FromService || defaults.DNS && routing.Outlier != nil
	routing.apply(balancer, failsOver)
	if defaults.IgnoresPriority {
		routing.dropPriority()
	}
	return routing
}

func (d *Defaults) hidesUnready(outlier *OutlierDetection) bool {
	if d.Distribution != "" || d.Unready == SendUnready {
		return false
	}
	return d.Unready == WithholdUnready || outlier != nil && outlier.MinHealthPercent > 0
}

// fallback returns the settings for a rule that has none.
func (d *Defaults) fallback() (LoadBalancer, Source) {
	if preferred := distributionSettings[d.Distribution]; preferred != nil {
		return LoadBalancer{Locality: preferred}, FromService
	}
	return d.Mesh, FromMesh
}

func (r *Routing) apply(balancer LoadBalancer, failsOver bool) {
	var setting Setting
	if written := cmp.Or(balancer.ZoneAware, balancer.Locality); written != nil {
		setting = *written
	}
	switch {
	case setting.Off:
	case balancer.ZoneAware != nil:
		r.Mode, r.Setting = ZoneAware, setting
	case len(setting.Distribute) > 0:
		r.Mode, r.Setting = Distribute, Setting{Distribute: setting.Distribute}
	case failsOver:
		r.Mode, r.Setting = Failover, setting
	default:
		r.weighsLocalities = r.Outlier != nil && len(setting.Failover)+len(setting.Priority) > 0
	}
}

// dropPriority leaves no order at all where failoverPriority had replaced the order by distance.
func (r *Routing) dropPriority() {
	if r.Mode == Failover && len(r.Setting.Priority) > 0 && len(r.Setting.Failover) == 0 {
		r.Mode = Even
	}
	r.Setting.Priority = nil
}

// ByPod reports whether the routing tells apart the pods of one group, and so needs groups from SplitByPod.
func (r *Routing) ByPod() bool {
	return r.NodeLocal || slices.ContainsFunc(r.Setting.Priority, func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return IsPodKey(key)
	})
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
