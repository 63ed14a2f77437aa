package locality

import (
	"iter"
	"strconv"
)

// Spec holds the parts of a DestinationRule's spec that decide where traffic goes.
type Spec struct {
	Host     string
	ExportTo []string
	// Selector is nil unless the rule has a workloadSelector.
	Selector map[string]string
	Policy   *TrafficPolicy
	Subsets  []Subset
}

// Subset is a named part of a service's endpoints.
type Subset struct {
	Name   string
	Labels map[string]string
	Policy *TrafficPolicy
}

// TrafficPolicy is a trafficPolicy with its portLevelSettings.
type TrafficPolicy struct {
	Block
	Ports []Block
	// AllPortsField names a field that is set here and that no port entry can hold, if any.
	AllPortsField string
}

// Block is one place that can hold a loadBalancer and an outlierDetection: a trafficPolicy or
// an entry of its portLevelSettings.
type Block struct {
	// Owner tells a rule's own blocks from those that it shares with a sibling rule.
	Owner *Spec
	// Scope names the block by content; Place names it by list index.
	Scope                     Scope
	Place                     Place
	Balancer                  *LoadBalancer
	Outlier                   *OutlierDetection
	HasTLS, HasConnectionPool bool
}

// Scope is a subset and a port. The zero values stand for no subset, and for any port that has
// no entry of its own.
type Scope struct {
	Subset string `json:"subset,omitempty"`
	Port   uint32 `json:"port,omitempty"`
}

func (s Scope) String() string {
	port := "port " + strconv.FormatUint(uint64(s.Port), 10)
	subset := "subset " + strconv.Quote(s.Subset)
	switch {
	case s.Subset != "" && s.Port != 0:
		return subset + " on " + port
	case s.Subset != "":
		return subset
	case s.Port != 0:
		return port
	default:
		return "traffic that names no subset"
	}
}

// Place holds a block's indexes in subsets and portLevelSettings, or Outside.
type Place struct {
	Subset, Port int
}

// Outside is the index of a block that is not in the list.
const Outside = -1

// String returns the block's field path.
func (p Place) String() string {
	path := "spec.trafficPolicy"
	if p.Subset != Outside {
		path = "spec.subsets[" + strconv.Itoa(p.Subset) + "].trafficPolicy"
	}
	if p.Port != Outside {
		path += ".portLevelSettings[" + strconv.Itoa(p.Port) + "]"
	}
	return path
}

// LoadBalancer is a loadBalancer block, or the mesh's settings of the same names.
type LoadBalancer struct {
	Passthrough    bool
	ConsistentHash bool
	// BackendUtilization is set when the endpoints' own load reports weigh them. It is new in Istio 1.32.
	BackendUtilization bool
	// Warmup is set by warmup and by warmupDurationSecs.
	Warmup    bool
	Locality  *Setting
	ZoneAware *Setting
}

// Setting is a localityLbSetting or a zoneAwareLbSetting.
type Setting struct {
	// Off means enabled: false. Unset is on.
	Off        bool
	Distribute []Row
	Failover   []RegionFailover
	Priority   []string
	// MinClusterSize belongs to zone-aware settings. Nil stands for Envoy's default.
	MinClusterSize *int64
}

// Row is one entry of distribute.
type Row struct {
	From Pattern
	To   []Weight
}

// Weight is one key of a row's to.
type Weight struct {
	To      Pattern
	Percent int64
}

// RegionFailover is one entry of failover.
type RegionFailover struct {
	From, To string
}

// OutlierDetection holds what an outlierDetection block says about ejection.
type OutlierDetection struct {
	// Passive is set when every error counter is switched off, so that no pod is ever ejected.
	Passive bool
	// MaxEjectionPercent is 0 when unset.
	MaxEjectionPercent int64
	MinHealthPercent   int64
}

// Setting returns the block's localityLbSetting. It is nil for a nil block.
func (b *Block) Setting() *Setting {
	if b == nil || b.Balancer == nil {
		return nil
	}
	return b.Balancer.Locality
}

// Blocks yields every block as written, even one that an earlier duplicate hides.
func (s *Spec) Blocks() iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		more := s.Policy.blocks(yield)
		for _, subset := range s.Subsets {
			more = more && subset.Policy.blocks(yield)
		}
	}
}

func (t *TrafficPolicy) blocks(yield func(*Block) bool) bool {
	if t == nil {
		return true
	}
	more := yield(&t.Block)
	for i := range t.Ports {
		more = more && yield(&t.Ports[i])
	}
	return more
}
