package policies

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/internal/spelling"
	"github.com/zonewarden/zonewarden/istio/locality"
)

var unknownLocality = Check{
	ID:           "unknown-locality",
	Default:      Warn,
	Summary:      "A pattern or region matches no node or entry. A zone written where a region belongs is the usual cause.",
	NeedsCluster: true,
	checkRule:    checkUnknownLocality,
}

func checkUnknownLocality(s *ruleSubject) {
	if len(s.nodes) == 0 {
		return
	}
	known := s.localities
	checked := map[locality.Pattern]bool{}
	check := func(pattern locality.Pattern, asRegion bool, path func() string) {
		if pattern.MatchesAny(known) || checked[pattern] {
			return
		}
		checked[pattern] = true
		if pattern.Validate() != nil || s.state.Declares(s.object.Namespace, pattern) {
			return
		}
		// A ServiceEntry that is still to come may bring localities of its own.
		awaited := s.service == nil && !strings.Contains(s.host, ".svc.") && s.early()
		if _, isZone := zoneNamed(pattern, known); isZone || !awaited {
			s.report(Fault{Subject: string(pattern)}, func() (string, string) { return path(), unknownLocalityWords(pattern, asRegion, known) })
		}
	}
	for block := range s.effective(locality.Distribute) {
		for i := range block.Setting().Distribute {
			row := rowOf(block, i)
			check(row.From, false, func() string { return row.path() + ".from" })
			for _, weight := range row.To {
				check(weight.To, false, func() string { return row.keyPath(weight.To) })
			}
		}
	}
	for block := range s.effective(locality.Failover) {
		for i, entry := range block.Setting().Failover {
			if isRegionName(entry.From) && isRegionName(entry.To) {
				check(locality.Pattern(entry.From), true, func() string { return itemPath(block, "failover", i) + ".from" })
				check(locality.Pattern(entry.To), true, func() string { return itemPath(block, "failover", i) + ".to" })
			}
		}
	}
	checkUnknownDrain(s, known)
}

func checkUnknownDrain(s *ruleSubject, known []locality.Locality) {
	if !s.object.Balanced() || s.object.Annotations.Drain == "" {
		return
	}
	options, _ := s.object.Options()
	for _, drained := range options.Drain {
		if !slices.ContainsFunc(known, drained.Matches) {
			s.report(Fault{Subject: string(drained), With: keys.Drain}, func() (string, string) {
				return annotationPath(keys.Drain), quote(drained) + ` matches no zone, so nothing is drained. Write "region/zone", or "region/*" for a whole region.`
			})
		}
	}
}

// zoneNamed finds the zone whose name stands in a pattern where its region should.
func zoneNamed(pattern locality.Pattern, known []locality.Locality) (locality.Locality, bool) {
	first := locality.Parse(string(pattern)).Region
	at := slices.IndexFunc(known, func(l locality.Locality) bool { return l.Zone == first })
	if at < 0 {
		return locality.Locality{}, false
	}
	return known[at].WholeZone(), true
}

func unknownLocalityWords(pattern locality.Pattern, asRegion bool, known []locality.Locality) string {
	zone, isZone := zoneNamed(pattern, known)
	switch {
	case isZone && zone.Region == "":
		return quote(zone.Zone) + " is a zone whose nodes have no region, so no pattern matches it. Label them with " + locality.RegionLabel + "."
	case isZone && asRegion:
		return quote(zone.Zone) + " is a zone; write its region, " + quote(zone.Region) + ". Zones of one region fail over to each other by themselves."
	case isZone:
		return quote(zone.Zone) + " is a zone; write " + quote(zone.Pattern()) + ". As it stands it matches nothing."
	}
	written := locality.Parse(string(pattern.Stem()))
	var names []string
	for _, at := range known {
		if written.Zone == "" {
			at = locality.Locality{Region: at.Region}
		}
		if at.Region != "" {
			names = append(names, at.WholeZone().String())
		}
	}
	words := quote(pattern) + " matches no node or entry, so it has no effect."
	switch near := spelling.Nearest(written.WholeZone().String(), names); {
	case near == "":
		return words + " Correct it, unless it is in another cluster."
	case asRegion:
		return words + " Did you mean " + quote(near) + "?"
	default:
		return words + " Did you mean " + quote(near+"/*") + "?"
	}
}
