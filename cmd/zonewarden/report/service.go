package report

import (
	"slices"

	"github.com/zonewarden/zonewarden/balancer/generate"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// analysis works out one service's line of the report.
type analysis struct {
	*Input
	// traffic is that of callers in the service's own namespace.
	traffic *cluster.Traffic
	// label is what the balance label does, or would do.
	label generate.Result
	// demand is what the balancer would plan for. callers is the best that the report knows.
	demand  demand.Demand
	callers []locality.Caller
	streams []stream
	// bytes and unplaced are a second. bytesPlaced is set if some caller's zone is known.
	bytes, unplaced float64
	bytesPlaced     bool
	// Each outcome adds a step to the one before. unblocked is with whatever blocks the label mended.
	today, balanced, placed, unblocked outcome
	failures                           map[locality.Locality]Failure
	overloads                          map[locality.Locality]float64
	service                            Service
}

// analyse returns nil for a host that the report leaves out.
func analyse(input *Input, host cluster.Host) *analysis {
	traffic := input.View.Traffic(host.Name, cluster.Client{Namespace: host.Namespace})
	if traffic.Service == nil || !input.covers(traffic.Service) {
		return nil
	}
	service := traffic.Service
	a := &analysis{Input: input, traffic: traffic, service: Service{
		Host: host.Name, Kind: string(service.Kind), Namespace: service.Namespace, Name: service.Name,
		ReadyPods: map[string]int64{}, FailsWithout: []string{},
	}}
	for _, group := range service.Endpoints(0, nil) {
		if group.Ready > 0 {
			a.service.ReadyPods[group.Locality.WholeZone().String()] += group.Ready
		}
	}
	a.label = generate.For(a.planner(), host)
	if a.label.Rule != nil && !a.label.Generated {
		a.service.Rule = cluster.KeyOf(a.label.Rule).String()
	}
	a.service.Notes = a.View.CaveatsFor(traffic, cluster.Client{Namespace: host.Namespace})
	a.findDemand()
	a.findStreams()
	a.today = a.route(nil, nil)
	a.service.Next = a.predict()
	a.findLosses()
	a.fillFigures()
	return a
}

// covers leaves out aliases, hosts beyond the cluster, and the two services that no proxy calls: the
// API server and our webhook.
func (in *Input) covers(service *cluster.Service) bool {
	if service.Kind == cluster.ServiceEntries {
		return slices.ContainsFunc(service.Localities(), func(at locality.Locality) bool { return at.Zone != "" })
	}
	uncalled := []cluster.Key{
		{Namespace: "default", Name: "kubernetes"},
		{Namespace: in.Config.Server.Namespace, Name: keys.Name},
	}
	return service.Resolution != cluster.Alias && !slices.Contains(uncalled, service.Key)
}

func (a *analysis) findDemand() {
	input := demand.Input{Host: a.traffic.Host, Service: a.traffic.Service}
	if a.label.Rule != nil {
		input.Options, _ = a.label.Rule.Options()
	}
	if a.Measurement != nil {
		input.Rates = a.Measurement.rates[a.traffic.Host]
	}
	a.demand = demand.Of(a.View, input)
	a.callers = a.demand.For(a.traffic.Service.Endpoints(0, nil))
}

func (a *analysis) fillFigures() {
	source := a.demand.Source
	if a.bytesPlaced {
		source = demand.FromPrometheus
	}
	a.service.Demand, a.service.DemandBasis = string(source), string(source.Basis())
	a.service.FailedPercent = rounded(100 * a.today.failed)
	var own tally
	own.add(a, 1)
	a.service.Figures = own.figures(a.bytes, a.PricePerGiB)
}

// weight is the service's size beside the others.
func (a *analysis) weight() float64 {
	if a.Measurement != nil {
		return a.bytes
	}
	return float64(a.service.pods())
}

func (s *Service) pods() int64 {
	var pods int64
	for _, count := range s.ReadyPods {
		pods += count
	}
	return pods
}
