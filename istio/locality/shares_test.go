package locality_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/zonewarden/zonewarden/istio/locality"
)

func layout(ready ...int64) []locality.Endpoints {
	endpoints := make([]locality.Endpoints, len(ready))
	for i, zone := range []string{"kr/a", "kr/b", "us/a", "us/b"}[:len(ready)] {
		endpoints[i] = locality.Endpoints{Locality: locality.Parse(zone), Ready: ready[i]}
	}
	return endpoints
}

func routingOf(balancer locality.LoadBalancer, outlier *locality.OutlierDetection, defaults locality.Defaults) locality.Routing {
	spec := locality.Spec{Policy: &locality.TrafficPolicy{Block: locality.Block{Balancer: &balancer, Outlier: outlier}}}
	return spec.Policies()[0].Routing(defaults)
}

func fromKrA(to ...locality.Weight) locality.Routing {
	return routingOf(locality.LoadBalancer{Locality: &locality.Setting{Distribute: []locality.Row{{From: "kr/a/*", To: to}}}}, nil, locality.Defaults{})
}

func TestShares(t *testing.T) {
	var stock locality.Defaults
	failover := routingOf(locality.LoadBalancer{}, &locality.OutlierDetection{}, stock)
	zoneAware := routingOf(locality.LoadBalancer{ZoneAware: &locality.Setting{}}, nil, stock)
	ownZone := fromKrA(locality.Weight{To: "kr/a/*", Percent: 100})
	sick := layout(1, 2)
	sick[0].Unready = 3
	for name, c := range map[string]struct {
		routing   locality.Routing
		endpoints []locality.Endpoints
		want      []float64
	}{
		"enabled alone":         {routingOf(locality.LoadBalancer{Locality: &locality.Setting{}}, nil, stock), layout(2, 2, 2, 2), []float64{.25, .25, .25, .25}},
		"failover":              {failover, layout(1, 2, 2, 2), []float64{1, 0, 0, 0}},
		"failover, zone gone":   {failover, layout(0, 2, 2, 2), []float64{0, 1, 0, 0}},
		"failover, region gone": {failover, layout(0, 0, 2, 2), []float64{0, 0, .5, .5}},
		"failover, zone sick":   {failover, sick, []float64{.35, .65}},
		"the Service prefers":   {routingOf(locality.LoadBalancer{}, nil, locality.Defaults{Distribution: locality.PreferSameZone}), layout(2, 2), []float64{1, 0}},
		"own zone":              {ownZone, layout(2, 2, 2, 2), []float64{1, 0, 0, 0}},
		"own zone, gone":        {ownZone, layout(0, 2, 2, 2), []float64{0, 0, 0, 0}},
		"across regions":        {fromKrA(locality.Weight{To: "us/a/*", Percent: 20}, locality.Weight{To: "us/b/*", Percent: 80}), layout(2, 2, 2, 2), []float64{0, 0, .2, .8}},
		"a wildcard rounds up":  {fromKrA(locality.Weight{To: "kr/a/*", Percent: 99}, locality.Weight{To: "us/*", Percent: 1}), layout(2, 2, 2, 2), []float64{99. / 101, 0, 1. / 101, 1. / 101}},
		"zone-aware":            {zoneAware, layout(2, 6, 2, 2), []float64{.5, .5, 0, 0}},
		"zone-aware, under six": {zoneAware, layout(3, 2, 2, 2), []float64{.6, .4, 0, 0}},
		"zone-aware, with room": {zoneAware, layout(4, 2), []float64{1, 0}},
	} {
		caller := locality.Caller{Locality: locality.Parse("kr/a"), Peers: map[locality.Locality]float64{locality.Parse("kr/a"): 1, locality.Parse("kr/b"): 1}}
		if diff := cmp.Diff(c.want, c.routing.Shares(&caller, c.endpoints), cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestTrafficAddsUp(t *testing.T) {
	routing := fromKrA(locality.Weight{To: "us/b/*", Percent: 100})
	callers := []locality.Caller{{Locality: locality.Parse("kr/a"), Demand: 2}, {Locality: locality.Parse("kr/b"), Demand: 6}}
	got := routing.Traffic(callers, layout(1, 2, 0, 0))
	if diff := cmp.Diff([]float64{.5, .25, .25, 1}, []float64{got.Local, got.CrossZone, got.Failed, got.Hottest}, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Error(diff)
	}
}
