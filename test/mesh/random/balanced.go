package random

import (
	networking "istio.io/api/networking/v1alpha3"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// BalanceableSpec is Spec with outlier detection, and without what the balancer cannot honour.
func (s Source) BalanceableSpec(host string) *networking.DestinationRule {
	spec := s.Spec(host)
	if spec.TrafficPolicy == nil {
		spec.TrafficPolicy = &networking.TrafficPolicy{}
	}
	if spec.TrafficPolicy.OutlierDetection == nil {
		spec.TrafficPolicy.OutlierDetection = &networking.OutlierDetection{MaxEjectionPercent: 100}
	}
	s.simplifyPolicy(spec.TrafficPolicy)
	for _, subset := range spec.Subsets {
		s.simplifyPolicy(subset.TrafficPolicy)
	}
	return spec
}

func (s Source) simplifyPolicy(policy *networking.TrafficPolicy) {
	s.simplify(policy.GetLoadBalancer())
	for _, entry := range policy.GetPortLevelSettings() {
		s.simplify(entry.LoadBalancer)
	}
}

func (s Source) simplify(balancer *networking.LoadBalancerSettings) {
	if balancer == nil {
		return
	}
	balancer.ZoneAwareLbSetting = nil
	if setting := balancer.LocalityLbSetting; setting != nil {
		setting.Distribute, setting.Failover, setting.FailoverPriority = nil, nil, nil
		if s.Chance(20) {
			setting.FailoverPriority = []string{locality.RegionLabel, locality.ZoneLabel}
		}
	}
}

// Problem returns a service for the solver, with empty and drained zones and with subzones.
func (s Source) Problem() solver.Problem {
	problem := solver.Problem{MaxOverloadPercent: OneOf(s, 0, 5, 20, 20, 50), MaxRatePerEndpoint: OneOf[float64](s, 0, 0, 0, 30), AlwaysWeights: s.Chance(30)}
	for _, at := range SomeOf(s, 1, 9, "kr/a", "kr/b", "kr/c", "kr/d", "us/a", "us/a/1", "us/a/2", "us/b", "jp/a") {
		problem.Zones = append(problem.Zones, solver.Zone{
			Locality: locality.Parse(at), Capacity: s.Int64N(OneOf[int64](s, 3, 10, 200)), Demand: float64(s.IntN(OneOf(s, 2, 500))), Drained: s.Chance(8),
		})
	}
	return problem
}
