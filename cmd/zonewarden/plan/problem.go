package plan

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

const (
	maxLocalities = 1000
	maxNameBytes  = 255
	maxEndpoints  = 1_000_000_000
	maxDemand     = 1e18

	localityExample   = "{endpoints: 4, demand: 300}"
	localitiesExample = "{eu/a: " + localityExample + "}"
)

// problemOf reads a document. Its zones come out sorted.
func problemOf(document *yaml.Node) (solver.Problem, error) {
	problem := solver.Problem{MaxOverloadPercent: solver.DefaultMaxOverloadPercent}
	root := field{node: document, line: document.Line}
	err := root.each("{localities: "+localitiesExample+"}", func(entry *field) (err error) {
		switch entry.key {
		case "maxOverloadPercent":
			var percent int64
			percent, err = entry.wholeNumber(destinationrule.MaxOverloadLimit)
			problem.MaxOverloadPercent = int(percent)
		case "maxRatePerEndpoint":
			problem.MaxRatePerEndpoint, err = entry.number(maxDemand)
			if err == nil && problem.MaxRatePerEndpoint == 0 {
				err = entry.errorf("must be above 0; leave it out for no limit")
			}
		case "localities":
			problem.Zones, err = zones(entry)
		default:
			err = entry.errorf("unknown key; use localities, maxOverloadPercent or maxRatePerEndpoint")
		}
		return err
	})
	if err == nil && len(problem.Zones) == 0 {
		err = root.errorf("needs localities, such as %s", localitiesExample)
	}
	return problem, err
}

func zones(localities *field) ([]solver.Zone, error) {
	var list []solver.Zone
	err := localities.each(localitiesExample, func(entry *field) error {
		if len(list) == maxLocalities {
			return localities.errorf("holds more than %d localities", maxLocalities)
		}
		next, err := zone(entry)
		list = append(list, next)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(list, func(a, b solver.Zone) int { return a.Locality.Compare(b.Locality) })
	for i := 1; i < len(list); i++ {
		if wide, narrow := list[i-1].Locality, list[i].Locality; wide == narrow.WholeZone() {
			return nil, localities.errorf("%q contains %q; name subzones for all of a zone or for none of it", wide, narrow)
		}
	}
	return list, nil
}

func zone(named *field) (solver.Zone, error) {
	z := solver.Zone{Locality: locality.Parse(named.key)}
	switch {
	case len(named.key) > maxNameBytes:
		return z, named.errorf("the name is longer than %d bytes", maxNameBytes)
	case strings.ContainsFunc(named.key, unfitForName):
		return z, named.errorf("a name cannot hold a *, a space or an unprintable character")
	case !z.Locality.Nameable() || z.Locality.String() != named.key:
		return z, named.errorf("a name is region/zone or region/zone/subzone, such as eu-west-1/eu-west-1a")
	}
	err := named.each(localityExample, func(entry *field) (err error) {
		switch entry.key {
		case "endpoints":
			z.Capacity, err = entry.wholeNumber(maxEndpoints)
		case "demand":
			z.Demand, err = entry.number(maxDemand)
		case "drain":
			z.Drained, err = entry.boolean()
		default:
			err = entry.errorf("unknown key; use endpoints, demand or drain")
		}
		return err
	})
	return z, err
}

func unfitForName(r rune) bool {
	return r == '*' || r == ' ' || r == utf8.RuneError || !unicode.IsPrint(r)
}
