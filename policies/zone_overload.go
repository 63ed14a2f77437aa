package policies

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

var zoneOverload = Check{
	ID:           "zone-overload",
	Default:      Warn,
	Summary:      "The hottest pod gets 1.5 times the mean load or more. The message says where the demand comes from.",
	NeedsCluster: true,
	onRule:       checkZoneOverload,
}

// overloaded is 1.5, less what floating point may lose on the way.
const overloaded = 1.5 - 1e-9

func checkZoneOverload(s *ruleSubject) (found findings) {
	if s.balanced || len(s.nodes) == 0 {
		return nil
	}
	var callers demand.Demand
	for _, p := range s.active {
		if s.viaZtunnel() && p.Routing.Source != locality.FromService {
			continue
		}
		// Zone-aware routing guards against this itself, from counts that only the caller has.
		if len(p.endpoints) < 2 || p.Routing.Mode == locality.ZoneAware || s.sendsAbroad(p) {
			continue
		}
		if callers.Source == "" {
			options, _ := s.object.Options()
			callers = demand.Of(s.state, demand.Input{Host: s.host, Service: s.service, Options: options})
		}
		load, zone := hottestZone(p.Routing.Traffic(callers.For(p.endpoints), p.endpoints), p.endpoints)
		if load < overloaded {
			continue
		}
		basis := "with demand from " + callers.Source.Description()
		if s.spansClusters {
			basis += ", counting only this cluster"
		}
		found.add(Fault{Scope: p.Scope}, s.localityPath(p), "each pod%s in %s gets %.1f times the mean load, %s. %s",
			of(p.Scope), quote(zone.String()), load, basis, s.overloadFix(p))
	}
	return found
}

// sendsAbroad reports whether weights name a locality whose pods may be in a cluster that we cannot see.
func (s *ruleSubject) sendsAbroad(p *route) bool {
	return s.spansClusters && slices.ContainsFunc(p.Routing.Setting.Distribute, func(row locality.Row) bool {
		return slices.ContainsFunc(row.To, func(weight locality.Weight) bool { return s.mayBeRemote(weight.To) })
	})
}

// overloadFix advises the balance label only where the balancer would act on it.
func (s *ruleSubject) overloadFix(p *route) string {
	if p.hasOwnWeights() {
		return "Change the weights, or add pods there."
	}
	fix := "Add pods there"
	if s.service.Kind == cluster.Services {
		fix = "Label the workload " + keys.Spread + "=strict"
	}
	if !s.couldBeBalanced() {
		return fix + "."
	}
	return fix + ", or label this rule " + keys.Balance + "=enabled."
}

// hottestZone takes the mean over the regions in use: one kept idle as a standby is no fault.
func hottestZone(traffic locality.Traffic, endpoints []locality.Endpoints) (load float64, zone locality.Locality) {
	if traffic.Hottest < overloaded {
		return traffic.Hottest, zone
	}
	inUse := map[string]bool{}
	for i, group := range endpoints {
		inUse[group.Locality.Region] = inUse[group.Locality.Region] || traffic.Received[i] > 0
		if traffic.Loads[i] > load {
			load, zone = traffic.Loads[i], group.Locality.WholeZone()
		}
	}
	var used, all int64
	for _, group := range endpoints {
		all += group.Capacity()
		if inUse[group.Locality.Region] {
			used += group.Capacity()
		}
	}
	return load * float64(used) / float64(all), zone
}
