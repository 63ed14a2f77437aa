package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/internal/terminal"
)

// notable is the least part of all bytes that is worth a note.
const notable = 0.01

// notes say where the figures of this report fall short.
func notes(input *Input, analyses []*analysis) []string {
	list := []string{}
	note := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }
	if len(input.View.NodeCallers()) == 0 {
		note("No node was found, so the callers' zones are unknown. Files need the cluster's Nodes.")
	}
	list = slices.Concat(list, input.View.Caveats(), serviceCaveats(analyses))
	guessed := namesOf(analyses, isGuessed)
	if len(guessed) > 0 {
		source := analyses[slices.IndexFunc(analyses, isGuessed)].demand.Source
		note("For %s, the callers' zones come from %s.", terminal.Count(len(guessed), "service"), source.Description())
	}
	dearer := namesOf(analyses, func(a *analysis) bool { return a.balanced.crossZone-a.today.crossZone >= worthwhile })
	if len(dearer) > 0 {
		note("The label sends more across zones for %s, to keep each pod within the cap on its load.", listed(dearer))
	}
	if input.Measurement == nil {
		note("Without --prometheus there are no bytes and no cost, and services are ranked by their pods.")
		return list
	}
	return append(list, measurementNotes(input, analyses)...)
}

// serviceCaveats gives each of the commonest caveats once, with the services that it holds for.
func serviceCaveats(analyses []*analysis) (list []string) {
	const most = 5
	services := map[string][]string{}
	for _, a := range analyses {
		for _, caveat := range a.service.Notes {
			services[caveat] = append(services[caveat], a.service.title())
		}
	}
	caveats := slices.SortedFunc(maps.Keys(services), func(a, b string) int {
		return cmp.Or(len(services[b])-len(services[a]), strings.Compare(a, b))
	})
	for _, caveat := range caveats[:min(most, len(caveats))] {
		list = append(list, listed(services[caveat])+": "+caveat)
	}
	return list
}

func isGuessed(a *analysis) bool {
	return a.service.DemandBasis == string(demand.Guess) && a.weight() > 0 && a.today.located > 0
}

func measurementNotes(input *Input, analyses []*analysis) (list []string) {
	note := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }
	m := input.Measurement
	if m.Window < m.Asked {
		note("Prometheus has only %s of the %s asked for, so the month is worked out from that.",
			spell(m.Window), spell(m.Asked))
	}
	if names := namesOf(analyses, func(a *analysis) bool { return m.hosts[a.service.Host].garbled }); len(names) > 0 {
		note("The total leaves out %s, whose byte rates are negative or not numbers.", listed(names))
	}
	uncounted := namesOf(analyses, func(a *analysis) bool {
		return len(m.rates[a.service.Host]) > 0 && len(m.hosts[a.service.Host].streams) == 0
	})
	if len(uncounted) > 0 {
		note("The total leaves out %s, with calls but no bytes in Prometheus. Are the byte metrics dropped?",
			listed(uncounted))
	}
	var all, unplaced, unlocated float64
	for _, a := range analyses {
		all += a.bytes
		unplaced += a.unplaced
		unlocated += a.bytes * (1 - a.today.located)
	}
	if unplaced > notable*all {
		note("%s of the bytes came from pods or nodes that the cluster does not have now, and are spread like the rest. "+
			"A shorter --window, or balancer.prometheus.nodeLabel in --config, places more.", terminal.Percent(100*unplaced/all))
	}
	if unlocated > notable*all {
		note("%s of the bytes have no known zone or pod at one end, and are not in the cost.",
			terminal.Percent(100*unlocated/all))
	}
	if outside := m.outside(analyses); outside > notable*all && input.Namespace == "" {
		note("Another %s GiB a month go to hosts whose pods are unknown, such as those outside the cluster.",
			amount(monthlyGiB(outside)))
	}
	return list
}

// outside returns the bytes a second to the hosts that the report does not list.
func (m *Measurement) outside(analyses []*analysis) float64 {
	isListed := map[string]bool{}
	for _, a := range analyses {
		isListed[a.service.Host] = true
	}
	total := m.foreign
	for name, host := range m.hosts {
		for _, stream := range host.streams {
			if !isListed[name] {
				total += totalDemand(callersOf(stream.from)) + stream.unplaced
			}
		}
	}
	return total
}

func namesOf(analyses []*analysis, wanted func(*analysis) bool) []string {
	var names []string
	for _, a := range analyses {
		if wanted(a) {
			names = append(names, a.service.title())
		}
	}
	return names
}

func basis(report *Report) Basis {
	b := Basis{
		Measured: "Only the pods, nodes and rules as they are now.",
		Modelled: "Where callers are, which pod each call reaches under Istio's rules, and the savings.",
		Unseen: "Callers outside the mesh, load balancers in front of it, the hop to a waypoint, " +
			"and TLS and TCP overhead.",
	}
	if report.Window != "" {
		b.Measured = fmt.Sprintf("The bytes that each zone's callers exchanged with each service in the last %s, "+
			"scaled to 730 hours at $%v a GiB.", report.Window, report.PricePerGiB)
		b.Modelled = "Which pod each call reaches, from Istio's rules and the pods as they are now, and the savings."
	}
	return b
}
