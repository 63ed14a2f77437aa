package random

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/wrapperspb"
	networking "istio.io/api/networking/v1alpha3"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// Ports are those of every service.
var Ports = []uint32{80, 81}

var (
	regions = []string{"kr", "us", "jp", "eu"}
	// Each list of keys is free of overlaps, under which istiod's answer would itself be random.
	destinations = [][]string{
		{"kr/a/*", "kr/b/*", "kr/c", "kr/d/*", "us/a/*", "us/b/*", "jp/a/*"},
		{"kr/*", "us/a/1", "us/a/2", "us/a/3", "us/b", "jp"},
		{"kr/a", "kr/b/*", "us/*", "eu/*"},
		{"kr", "us/*", "jp/*"},
		{"*"},
	}
	sources      = []string{"us/a/1", "us/a/*", "kr/a/*", "kr/b", "kr/c/*", "us/*", "kr/*", "*"}
	topologyKeys = []string{locality.RegionLabel, locality.ZoneLabel, locality.SubzoneLabel, locality.ZoneLabel + "=b", locality.RegionLabel + "=us"}
	otherKeys    = []string{locality.NetworkLabel, locality.NetworkLabel + "=east", "version", "version=v2", "tier", "tier=gold", "absent"}
)

// Spec returns a rule that Istio accepts, with subsets and port entries.
func (s Source) Spec(host string) *networking.DestinationRule {
	spec := &networking.DestinationRule{Host: host}
	if s.Chance(85) {
		spec.TrafficPolicy = s.trafficPolicy()
	}
	for _, name := range SomeOf(s, 0, 2, "first", "second", "third") {
		subset := &networking.Subset{Name: name, Labels: OneOf(s,
			map[string]string{"version": "v1"}, map[string]string{"version": "v2"}, map[string]string{"version": "v1", "tier": "gold"},
			map[string]string{locality.RegionLabel: "kr"}, nil)}
		if s.Chance(55) {
			subset.TrafficPolicy = s.trafficPolicy()
		}
		spec.Subsets = append(spec.Subsets, subset)
	}
	return spec
}

func (s Source) trafficPolicy() *networking.TrafficPolicy {
	own := s.block()
	policy := &networking.TrafficPolicy{
		LoadBalancer: own.LoadBalancer, OutlierDetection: own.OutlierDetection, ConnectionPool: own.ConnectionPool, Tls: own.Tls,
	}
	if s.Chance(35) {
		for _, port := range SomeOf(s, 1, 2, Ports...) {
			entry := s.block()
			entry.Port = &networking.PortSelector{Number: port}
			policy.PortLevelSettings = append(policy.PortLevelSettings, entry)
		}
	}
	return policy
}

func (s Source) block() *networking.TrafficPolicy_PortTrafficPolicy {
	block := &networking.TrafficPolicy_PortTrafficPolicy{}
	if s.Chance(70) {
		block.LoadBalancer = s.loadBalancer()
	}
	if s.Chance(65) {
		block.OutlierDetection = &networking.OutlierDetection{
			Consecutive_5XxErrors: wrapperspb.UInt32(1 + s.Uint32N(9)), MinHealthPercent: OneOf[int32](s, 0, 0, 0, 30),
		}
	}
	if s.Chance(25) {
		block.Tls = &networking.ClientTLSSettings{Mode: OneOf(s, networking.ClientTLSSettings_ISTIO_MUTUAL, networking.ClientTLSSettings_SIMPLE)}
	}
	// Istio refuses an empty block.
	if s.Chance(30) || block.LoadBalancer == nil && block.OutlierDetection == nil {
		block.ConnectionPool = &networking.ConnectionPoolSettings{Tcp: &networking.ConnectionPoolSettings_TCPSettings{MaxConnections: 1 + s.Int32N(999)}}
	}
	return block
}

func (s Source) loadBalancer() *networking.LoadBalancerSettings {
	balancer := &networking.LoadBalancerSettings{}
	switch roll := s.IntN(100); {
	case roll < 3:
		balancer.LbPolicy = &networking.LoadBalancerSettings_Simple{Simple: networking.LoadBalancerSettings_PASSTHROUGH}
	case roll < 40:
		simple := OneOf(s, networking.LoadBalancerSettings_ROUND_ROBIN, networking.LoadBalancerSettings_RANDOM)
		balancer.LbPolicy = &networking.LoadBalancerSettings_Simple{Simple: simple}
	}
	switch roll := s.IntN(100); {
	case roll < 75:
		balancer.LocalityLbSetting = s.Setting()
	case roll < 88:
		balancer.ZoneAwareLbSetting = s.zoneAware()
	}
	return balancer
}

func (s Source) enabled() *wrapperspb.BoolValue {
	if s.Chance(50) {
		return nil
	}
	return wrapperspb.Bool(s.Chance(88))
}

// Setting returns a localityLbSetting that Istio accepts.
func (s Source) Setting() *networking.LocalityLoadBalancerSetting {
	setting := &networking.LocalityLoadBalancerSetting{Enabled: s.enabled()}
	switch roll := s.IntN(100); {
	case roll < 40:
		setting.Distribute = s.Rows()
	case roll < 55:
		setting.Failover = s.failover()
	case roll < 70:
		setting.FailoverPriority = SomeOf(s, 1, 4, slices.Concat(topologyKeys, otherKeys)...)
	case roll < 80:
		setting.FailoverPriority = append([]string{locality.NetworkLabel}, SomeOf(s, 0, 3, slices.Concat(topologyKeys, otherKeys)...)...)
	case roll < 90:
		setting.Failover, setting.FailoverPriority = s.failover(), SomeOf(s, 1, 2, otherKeys...)
	}
	return setting
}

func (s Source) zoneAware() *networking.ZoneAwareLoadBalancerSetting {
	setting := &networking.ZoneAwareLoadBalancerSetting{Enabled: s.enabled(), FailoverPriority: SomeOf(s, 0, 2, otherKeys...)}
	if s.Chance(50) {
		for _, entry := range s.failover() {
			setting.Failover = append(setting.Failover, &networking.ZoneAwareLoadBalancerSetting_Failover{From: entry.From, To: entry.To})
		}
	}
	return setting
}

func (s Source) failover() []*networking.LocalityLoadBalancerSetting_Failover {
	var entries []*networking.LocalityLoadBalancerSetting_Failover
	for range 1 + s.IntN(3) {
		pair := SomeOf(s, 2, 2, regions...)
		entries = append(entries, &networking.LocalityLoadBalancerSetting_Failover{From: pair[0], To: pair[1]})
	}
	return entries
}

// Rows returns a distribute list, narrow rows first.
func (s Source) Rows() []*networking.LocalityLoadBalancerSetting_Distribute {
	var rows []*networking.LocalityLoadBalancerSetting_Distribute
	for _, from := range sources {
		if s.Chance(45) || len(rows) == 0 && strings.HasPrefix(from, "*") {
			rows = append(rows, &networking.LocalityLoadBalancerSetting_Distribute{From: from, To: s.weights()})
		}
	}
	return rows
}

func (s Source) weights() map[string]uint32 {
	keys := OneOf(s, destinations...)
	keys = SomeOf(s, 1, len(keys), keys...)
	weights, left := map[string]uint32{}, 100
	for i, key := range keys[1:] {
		weight := 1 + s.IntN(left-len(keys)+i+1)
		weights[key], left = uint32(weight), left-weight
	}
	weights[keys[0]] = uint32(left)
	return weights
}
