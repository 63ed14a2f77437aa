package policies

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/internal/spelling"
	"github.com/zonewarden/zonewarden/istio/locality"
)

var unknownLocality = Check{
	ID:      "unknown-locality",
	Default: Warn,
	Summary: "A pattern or region matches no node or entry. A zone written where a region belongs is the usual cause; " +
		"the zones of AWS, Google Cloud and Azure are known even without nodes.",
	NeedsCluster: true,
	onRule:       checkUnknownLocality,
}

func checkUnknownLocality(s *ruleSubject) (found findings) {
	search := localitySearch{ruleSubject: s, seen: map[locality.Pattern]bool{}}
	for _, block := range s.effective(locality.Distribute) {
		rows := block.Setting().Distribute
		for i := range rows {
			row := rowOf(block, i)
			if search.unknown(row.From) {
				hasRow := func(at locality.Locality) bool {
					return slices.ContainsFunc(rows, func(other locality.Row) bool { return spells(other.From, at) })
				}
				found.add(Fault{Subject: string(row.From)}, row.path()+".from", "%s", search.explain(row.From, "/*", hasRow))
			}
			hasKey := func(at locality.Locality) bool {
				return slices.ContainsFunc(row.To, func(other locality.Weight) bool { return spells(other.To, at) })
			}
			for _, weight := range row.To {
				if search.unknown(weight.To) {
					found.add(Fault{Subject: string(weight.To)}, row.keyPath(weight.To), "%s", search.explain(weight.To, "/*", hasKey))
				}
			}
		}
	}
	return slices.Concat(found, checkUnknownRegions(&search), checkUnknownOptions(&search))
}

// spells reports whether a pattern names exactly this region or zone.
func spells(pattern locality.Pattern, at locality.Locality) bool {
	return string(pattern.Stem()) == at.String()
}

func checkUnknownRegions(search *localitySearch) (found findings) {
	for _, block := range search.effective(locality.Failover) {
		for i, entry := range block.Setting().Failover {
			if !isRegionName(entry.From) || !isRegionName(entry.To) {
				continue
			}
			inEntry := func(at locality.Locality) bool { return at.Region == entry.From || at.Region == entry.To }
			for _, end := range [...]struct{ field, region string }{{".from", entry.From}, {".to", entry.To}} {
				if pattern := locality.Pattern(end.region); search.unknown(pattern) {
					found.add(Fault{Subject: end.region}, itemPath(block, "failover", i)+end.field,
						"%s", search.explain(pattern, "", inEntry))
				}
			}
		}
	}
	return found
}

// checkUnknownOptions looks at the zones and regions in the balancer's annotations.
func checkUnknownOptions(s *localitySearch) (found findings) {
	if !s.balanced || s.object.Annotations.Drain+s.object.Annotations.Standby == "" {
		return nil
	}
	options, _ := s.object.Options()
	for _, drained := range options.Drain {
		if len(s.nodes) > 0 && !slices.ContainsFunc(s.localities, drained.Matches) {
			found.add(Fault{Subject: string(drained), With: keys.Drain}, annotationPath(keys.Drain),
				`%s matches no zone, so nothing is drained. Write "region/zone", or "region/*" for a whole region.`, quote(drained))
		}
	}
	listed := func(at locality.Locality) bool { return slices.Contains(options.Standby.Regions, at.Region) }
	for _, region := range options.Standby.Regions {
		if pattern := locality.Pattern(region); s.unknown(pattern) {
			found.add(Fault{Subject: region, With: keys.Standby}, annotationPath(keys.Standby),
				"%s", s.explain(pattern, "", listed))
		}
	}
	return found
}

// localitySearch looks a rule's patterns up among the known localities.
type localitySearch struct {
	*ruleSubject
	// seen holds the patterns that matched nothing, so that each is reported once.
	seen map[locality.Pattern]bool
}

// maxSuggestions bounds the searches for a similar name, which are slow, in a huge rule.
const maxSuggestions = 100

func (s *localitySearch) unknown(pattern locality.Pattern) bool {
	if pattern == locality.Anywhere || pattern.MatchesAny(s.localities) || s.seen[pattern] {
		return false
	}
	s.seen[pattern] = true
	if pattern.Validate() != nil || s.state.Declares(s.object.Namespace, pattern) {
		return false
	}
	if _, isZone := s.zoneNamed(pattern); isZone {
		return true
	}
	// A ServiceEntry that is still to come may bring localities of its own.
	awaited := s.service == nil && !strings.Contains(s.host, ".svc.") && s.newForHost()
	return len(s.nodes) > 0 && !awaited && !s.mayBeRemote(pattern)
}

// zoneNamed finds the zone whose name stands in a pattern where its region should.
func (s *localitySearch) zoneNamed(pattern locality.Pattern) (locality.Locality, bool) {
	first := locality.Parse(string(pattern)).Region
	// A cluster may give a region any name, even one that has the shape of a zone's.
	if slices.ContainsFunc(s.localities, func(at locality.Locality) bool { return at.Region == first }) {
		return locality.Locality{}, false
	}
	for _, at := range s.localities {
		if at.Zone == first {
			return at.WholeZone(), true
		}
	}
	return cloudZone(first)
}

// explain says why a pattern matches nothing. suffix is "/*" for a pattern, and "" for a region in
// failover. A locality that is taken is never suggested.
func (s *localitySearch) explain(pattern locality.Pattern, suffix string, taken func(locality.Locality) bool) string {
	zone, isZone := s.zoneNamed(pattern)
	switch {
	case isZone && zone.Region == "":
		return quote(zone.Zone) + " is a zone whose nodes have no region, so no pattern matches it. " +
			"Label them with " + locality.RegionLabel + "."
	case isZone && suffix == "":
		return quote(zone.Zone) + " is a zone; write its region, " + quote(zone.Region) + ". " +
			"Zones of one region fail over to each other by themselves."
	case isZone:
		return quote(zone.Zone) + " is a zone; write " + quote(zone.Pattern()) + ". As it stands it matches nothing."
	}
	effect := quote(pattern) + " matches no node or entry, so it has no effect."
	if near := s.nearest(pattern, taken); near != "" {
		return effect + " Did you mean " + quote(near+suffix) + "?"
	}
	return effect + " Correct it, unless it is in another cluster."
}

// nearest returns the known region or zone that a pattern probably misspells, or "".
func (s *localitySearch) nearest(pattern locality.Pattern, taken func(locality.Locality) bool) string {
	if len(s.seen) > maxSuggestions {
		return ""
	}
	written := locality.Parse(string(pattern.Stem()))
	var names []string
	for _, at := range s.localities {
		if written.Zone == "" {
			at = locality.Locality{Region: at.Region}
		}
		if at.Region != "" && !taken(at.WholeZone()) {
			names = append(names, at.WholeZone().String())
		}
	}
	return spelling.Nearest(written.WholeZone().String(), names)
}
