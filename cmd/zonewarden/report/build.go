package report

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"

	"k8s.io/client-go/util/workqueue"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Input is all that a report is made from.
type Input struct {
	View   *cluster.View
	Config *config.Config
	// Measurement is nil without Prometheus.
	Measurement *Measurement
	PricePerGiB float64
	// Namespace, if set, is the only one whose services are covered.
	Namespace string
}

func (in *Input) planner() *planner.Planner {
	return &planner.Planner{View: in.View, Config: in.Config.Balancer, Policies: &in.Config.Config}
}

// Build makes the report.
func Build(ctx context.Context, input Input) *Report {
	hosts := slices.DeleteFunc(input.View.Hosts(), func(host cluster.Host) bool {
		return input.Namespace != "" && host.Namespace != input.Namespace
	})
	// A host that several namespaces declare has its bytes counted once.
	hosts = slices.CompactFunc(hosts, func(a, b cluster.Host) bool { return a.Name == b.Name })
	zones := allZones(input.View, hosts)
	analyses := make([]*analysis, len(hosts))
	workqueue.ParallelizeUntil(ctx, runtime.GOMAXPROCS(0), len(hosts), func(i int) {
		analyses[i] = analyse(&input, hosts[i])
	})
	analyses = slices.DeleteFunc(analyses, func(a *analysis) bool { return a == nil })
	slices.SortStableFunc(analyses, byGain)

	report := &Report{Namespace: input.Namespace, PricePerGiB: input.PricePerGiB, Services: []Service{}}
	report.Installed = input.View.Installation().Exists
	var all tally
	bytes := 0.0
	for _, a := range analyses {
		report.Services = append(report.Services, a.service)
		all.add(a, a.weight())
		bytes += a.bytes
	}
	report.Totals = Totals{len(analyses), all.figures(bytes, input.PricePerGiB)}
	report.Flows, report.Zones = all.flows(), zoneLosses(zones, analyses)
	if input.Measurement != nil {
		report.Window = spell(input.Measurement.Window)
	}
	report.Notes, report.Basis = notes(&input, analyses), basis(report)
	return report
}

func allZones(view *cluster.View, hosts []cluster.Host) []locality.Locality {
	zones := map[locality.Locality]bool{}
	for _, node := range view.NodeCallers() {
		zones[node.Locality.WholeZone()] = true
	}
	for _, host := range hosts {
		if service := view.Service(host.Name, host.Namespace); service != nil {
			for _, at := range service.Localities() {
				zones[at.WholeZone()] = true
			}
		}
	}
	maps.DeleteFunc(zones, func(zone locality.Locality, _ bool) bool { return zone.Zone == "" })
	return slices.SortedFunc(maps.Keys(zones), locality.Locality.Compare)
}

// byGain puts the largest saving first, then the largest one that takes more than the label.
func byGain(a, b *analysis) int {
	larger := func(amount func(*analysis) float64) int {
		return cmp.Compare(rounded(amount(b))*b.weight(), rounded(amount(a))*a.weight())
	}
	return cmp.Or(
		larger(func(a *analysis) float64 { return a.today.crossZone - a.balanced.crossZone }),
		larger(func(a *analysis) float64 {
			return a.balanced.crossZone - a.unblocked.crossZone
		}),
		larger(func(a *analysis) float64 { return a.today.crossZone }),
	)
}

func (t *tally) flows() []Flow {
	pairs := slices.Concat(slices.Collect(maps.Keys(t.today.flows)), slices.Collect(maps.Keys(t.balanced.flows)))
	slices.SortFunc(pairs, func(a, b zonePair) int { return cmp.Or(a.from.Compare(b.from), a.to.Compare(b.to)) })
	flows := []Flow{}
	for _, pair := range slices.Compact(pairs) {
		flow := Flow{pair.from.String(), pair.to.String(), t.today.percentOf(pair), t.balanced.percentOf(pair)}
		if flow.Percent+flow.BalancedPercent > 0 {
			flows = append(flows, flow)
		}
	}
	return flows
}

func (o *outcome) percentOf(pair zonePair) float64 {
	return rounded(100 * o.flows[pair] / cmp.Or(o.located, 1))
}

func zoneLosses(zones []locality.Locality, analyses []*analysis) []Zone {
	losses := make([]Zone, len(zones))
	for i, at := range zones {
		zone := Zone{Zone: at.String(), Failures: []Failure{}, Overloads: []Overload{}}
		for _, a := range analyses {
			if failure, fails := a.failures[at]; fails {
				zone.Failures = append(zone.Failures, failure)
			}
			if load, found := a.overloads[at]; found {
				zone.Overloads = append(zone.Overloads, Overload{a.service.Host, rounded(load)})
			}
			if slices.Contains(a.service.Drained, zone.Zone) {
				zone.DrainedServices++
			}
		}
		slices.SortFunc(zone.Failures, func(a, b Failure) int {
			return cmp.Or(cmp.Compare(b.FailedPercent, a.FailedPercent), strings.Compare(a.Host, b.Host))
		})
		slices.SortFunc(zone.Overloads, func(a, b Overload) int {
			return cmp.Or(cmp.Compare(b.Load, a.Load), strings.Compare(a.Host, b.Host))
		})
		losses[i] = zone
	}
	return losses
}
