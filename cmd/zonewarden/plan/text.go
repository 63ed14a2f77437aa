package plan

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// maxMatrixColumns is about what a terminal holds. Past it, each row lists its destinations.
const maxMatrixColumns = 8

func printText(out io.Writer, number int, problem solver.Problem, plan solver.Plan) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if number > 1 {
		fmt.Fprintf(table, "\n--- document %d\n", number)
	}
	if !slices.ContainsFunc(problem.Zones, func(z solver.Zone) bool { return z.Capacity > 0 }) {
		fmt.Fprintln(table, "No locality has an endpoint, so the balancer writes no weights and every call fails.")
		return table.Flush()
	}
	model := solver.NewModel(problem.Zones)
	traffic := model.Follow(plan)
	printVerdict(table, problem, plan)
	printMatrix(table, problem.Zones, traffic)
	fmt.Fprintln(table, "\nSCHEME\tLOCAL\tHOTTEST LOAD")
	printScheme(table, "this plan", traffic)
	printScheme(table, "even spread", model.Route(locality.Even, locality.Setting{}))
	printScheme(table, "Istio failover", model.Route(locality.Failover, locality.Setting{}))
	printScheme(table, "Envoy zone-aware", model.Route(locality.ZoneAware, locality.Setting{}))
	return table.Flush()
}

func printVerdict(out io.Writer, problem solver.Problem, plan solver.Plan) {
	limit := fmt.Sprintf("%d%% over its region's mean", problem.MaxOverloadPercent)
	rated := problem.MaxRatePerEndpoint > 0 && problem.HasDemand()
	switch {
	case plan.RateExceeded:
		fmt.Fprintf(out, "Demand is more than all endpoints can take at %g each.\n", problem.MaxRatePerEndpoint)
		limit = fmt.Sprintf("%d%% over the mean", problem.MaxOverloadPercent)
	case rated:
		limit = fmt.Sprintf("a rate of %g", problem.MaxRatePerEndpoint)
	case !problem.HasDemand():
		fmt.Fprintln(out, "No locality has demand, so it is taken to follow the endpoints.")
	}
	switch {
	case plan.OverLimitPercent > 0:
		fmt.Fprintf(out, "Mode %s: found no whole percents that hold each endpoint to %s. The hottest is %.2f%% past that.\n",
			plan.Mode, limit, plan.OverLimitPercent)
	case plan.Mode == solver.Failover:
		fmt.Fprintf(out, "Mode failover: with no weights, Istio holds each endpoint to %s.\n", limit)
	default:
		fmt.Fprintf(out, "Mode distribute: these weights hold each endpoint to %s.\n", limit)
	}
	if !rated && plan.HottestLoad-plan.HottestInRegion > 0.005 {
		fmt.Fprintf(out, "Loads below are over the mean of all endpoints. "+
			"Among its region's undrained ones, the hottest has %.2fx.\n", plan.HottestInRegion)
	}
}

func printMatrix(out io.Writer, zones []solver.Zone, traffic locality.Traffic) {
	wide := len(zones) > maxMatrixColumns
	heading := []string{"TO"}
	if !wide {
		heading = nil
		for _, z := range zones {
			heading = append(heading, "TO "+z.Locality.String())
		}
	}
	fmt.Fprintf(out, "\nLOCALITY\tENDPOINTS\tDEMAND\tLOAD\t%s\n", strings.Join(heading, "\t"))
	for from, z := range zones {
		endpoints := strconv.FormatInt(z.Capacity, 10)
		if z.Drained {
			endpoints += " (drain)"
		}
		fmt.Fprintf(out, "%s\t%s\t%.10g\t%.2fx\t%s\n",
			z.Locality, endpoints, z.Demand, traffic.Loads[from], destinations(zones, traffic.Shares[from], wide))
	}
}

func destinations(zones []solver.Zone, shares []float64, wide bool) string {
	var cells []string
	for to, share := range shares {
		switch {
		case share > 0 && wide:
			cells = append(cells, fmt.Sprintf("%s %.3g%%", zones[to].Locality, share*100))
		case share > 0:
			cells = append(cells, fmt.Sprintf("%.3g%%", share*100))
		case !wide:
			cells = append(cells, "-")
		}
	}
	if wide {
		return strings.Join(cells, ", ")
	}
	return strings.Join(cells, "\t")
}

func printScheme(out io.Writer, name string, traffic locality.Traffic) {
	fmt.Fprintf(out, "%s\t%.1f%%\t%.2fx\n", name, traffic.Local*100, traffic.Hottest)
}
