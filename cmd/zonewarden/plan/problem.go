package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/internal/strict"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

const (
	maxLocalities = 1000
	maxNameBytes  = 255
	maxEndpoints  = 1_000_000_000
	maxDemand     = 1e18
)

// service is one document of the input. Counts are floats so that 4.0 and 1e3 are whole numbers.
type service struct {
	Localities         map[string]zone `json:"localities"`
	MaxOverloadPercent float64         `json:"maxOverloadPercent"`
	MaxRatePerEndpoint *float64        `json:"maxRatePerEndpoint"`
}

type zone struct {
	Endpoints float64 `json:"endpoints"`
	Demand    float64 `json:"demand"`
	Drain     bool    `json:"drain"`
}

var decoder = manifest.NewDecoder[service](manifest.Exact)

// problemOf reads a document. Its zones come out sorted.
func problemOf(document *manifest.Document) (problem solver.Problem, err error) {
	s := service{MaxOverloadPercent: solver.DefaultMaxOverloadPercent}
	if err := decoder.Decode(document, &s); err != nil {
		return problem, err
	}
	switch rate := s.MaxRatePerEndpoint; {
	case !isCount(s.MaxOverloadPercent, destinationrule.MaxOverloadLimit):
		return problem, document.Errorf("maxOverloadPercent", notCount, destinationrule.MaxOverloadLimit)
	case rate != nil && (*rate <= 0 || *rate > maxDemand):
		return problem, document.Errorf("maxRatePerEndpoint", "must be above 0 and at most %g, or left out", maxDemand)
	case len(s.Localities) == 0:
		return problem, document.Errorf("", "needs localities, such as {eu/a: {endpoints: 4, demand: 300}}")
	case len(s.Localities) > maxLocalities:
		return problem, document.Errorf("localities", "holds more than %d localities", maxLocalities)
	case rate != nil:
		problem.MaxRatePerEndpoint = *rate
	}
	problem.MaxOverloadPercent = int(s.MaxOverloadPercent)
	problem.Zones, err = zonesOf(document, s.Localities)
	return problem, err
}

func zonesOf(document *manifest.Document, localities map[string]zone) ([]solver.Zone, error) {
	zones := make([]solver.Zone, 0, len(localities))
	for _, name := range slices.Sorted(maps.Keys(localities)) {
		z := localities[name]
		place := locality.Parse(name)
		if field, fault := z.validate(name, place); fault != "" {
			return nil, document.Errorf(strict.Join("localities", name)+field, "%s", fault)
		}
		zones = append(zones, solver.Zone{
			Locality: place, Capacity: int64(z.Endpoints), Demand: z.Demand, Drained: z.Drain,
		})
	}
	slices.SortFunc(zones, func(a, b solver.Zone) int { return a.Locality.Compare(b.Locality) })
	for i := 1; i < len(zones); i++ {
		if wide, narrow := zones[i-1].Locality, zones[i].Locality; wide == narrow.WholeZone() {
			return nil, document.Errorf("localities",
				"overlap: %q contains %q. Name subzones for all of a zone or for none of it", wide, narrow)
		}
	}
	return zones, nil
}

// validate returns the first fault, with its path below the zone.
func (z zone) validate(name string, place locality.Locality) (field, fault string) {
	switch {
	case len(name) > maxNameBytes:
		return "", fmt.Sprintf("has a name longer than %d bytes", maxNameBytes)
	case strings.ContainsFunc(name, unfitForName):
		return "", "is misnamed: a name cannot hold a *, a space or an unprintable character"
	case !place.Nameable() || place.String() != name:
		return "", "is misnamed: a name is region/zone or region/zone/subzone, such as eu-west-1/eu-west-1a"
	case !isCount(z.Endpoints, maxEndpoints):
		return ".endpoints", fmt.Sprintf(notCount, maxEndpoints)
	case z.Demand < 0 || z.Demand > maxDemand:
		return ".demand", fmt.Sprintf("must be a number from 0 to %g", maxDemand)
	default:
		return "", ""
	}
}

const notCount = "must be a whole number from 0 to %d"

func isCount(value, most float64) bool {
	return value >= 0 && value <= most && value == math.Trunc(value)
}

func unfitForName(r rune) bool {
	return r == '*' || r == ' ' || r == utf8.RuneError || !unicode.IsPrint(r)
}
