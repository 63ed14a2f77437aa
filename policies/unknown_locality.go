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
	Summary: "A pattern or region matches no node or entry. A zone written where a region belongs is " +
		"the usual cause.",
	NeedsCluster: true,
	onRule:       checkUnknownLocality,
}

func checkUnknownLocality(s *ruleSubject) findings {
	if len(s.nodes) == 0 {
		return nil
	}
	var found findings
	search := localitySearch{ruleSubject: s, seen: map[locality.Pattern]bool{}}
	for _, block := range s.effective(locality.Distribute) {
		for i := range block.Setting().Distribute {
			row := rowOf(block, i)
			if search.unknown(row.From) {
				found.add(Fault{Subject: string(row.From)}, row.path()+".from", "%s", search.explain(row.From, false))
			}
			for _, weight := range row.To {
				if search.unknown(weight.To) {
					found.add(Fault{Subject: string(weight.To)}, row.keyPath(weight.To), "%s", search.explain(weight.To, false))
				}
			}
		}
	}
	return slices.Concat(found, checkUnknownRegions(&search), checkUnknownDrain(s))
}

func checkUnknownRegions(search *localitySearch) (found findings) {
	for _, block := range search.effective(locality.Failover) {
		for i, entry := range block.Setting().Failover {
			if !isRegionName(entry.From) || !isRegionName(entry.To) {
				continue
			}
			if from := locality.Pattern(entry.From); search.unknown(from) {
				found.add(Fault{Subject: entry.From}, itemPath(block, "failover", i)+".from", "%s", search.explain(from, true))
			}
			if to := locality.Pattern(entry.To); search.unknown(to) {
				found.add(Fault{Subject: entry.To}, itemPath(block, "failover", i)+".to", "%s", search.explain(to, true))
			}
		}
	}
	return found
}

func checkUnknownDrain(s *ruleSubject) (found findings) {
	if !s.object.Balanced() || s.object.Annotations.Drain == "" {
		return nil
	}
	options, _ := s.object.Options()
	for _, drained := range options.Drain {
		if !slices.ContainsFunc(s.localities, drained.Matches) {
			found.add(Fault{Subject: string(drained), With: keys.Drain}, annotationPath(keys.Drain),
				`%s matches no zone, so nothing is drained. Write "region/zone", or "region/*" for a whole region.`, quote(drained))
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
	if pattern.MatchesAny(s.localities) || s.seen[pattern] {
		return false
	}
	s.seen[pattern] = true
	if pattern.Validate() != nil || s.state.Declares(s.object.Namespace, pattern) {
		return false
	}
	// A ServiceEntry that is still to come may bring localities of its own.
	awaited := s.service == nil && !strings.Contains(s.host, ".svc.") && s.newForHost()
	_, isZone := s.zoneNamed(pattern)
	return isZone || !awaited
}

// zoneNamed finds the zone whose name stands in a pattern where its region should.
func (s *localitySearch) zoneNamed(pattern locality.Pattern) (locality.Locality, bool) {
	first := locality.Parse(string(pattern)).Region
	at := slices.IndexFunc(s.localities, func(l locality.Locality) bool { return l.Zone == first })
	if at < 0 {
		return locality.Locality{}, false
	}
	return s.localities[at].WholeZone(), true
}

func (s *localitySearch) explain(pattern locality.Pattern, asRegion bool) string {
	zone, isZone := s.zoneNamed(pattern)
	switch {
	case isZone && zone.Region == "":
		return quote(zone.Zone) + " is a zone whose nodes have no region, so no pattern matches it. " +
			"Label them with " + locality.RegionLabel + "."
	case isZone && asRegion:
		return quote(zone.Zone) + " is a zone; write its region, " + quote(zone.Region) + ". " +
			"Zones of one region fail over to each other by themselves."
	case isZone:
		return quote(zone.Zone) + " is a zone; write " + quote(zone.Pattern()) + ". As it stands it matches nothing."
	}
	effect := quote(pattern) + " matches no node or entry, so it has no effect."
	switch near := s.nearest(pattern); {
	case near == "":
		return effect + " Correct it, unless it is in another cluster."
	case asRegion:
		return effect + " Did you mean " + quote(near) + "?"
	default:
		return effect + " Did you mean " + quote(near+"/*") + "?"
	}
}

// nearest returns the known region or zone that a pattern probably misspells, or "".
func (s *localitySearch) nearest(pattern locality.Pattern) string {
	if len(s.seen) > maxSuggestions {
		return ""
	}
	written := locality.Parse(string(pattern.Stem()))
	var names []string
	for _, at := range s.localities {
		if written.Zone == "" {
			at = locality.Locality{Region: at.Region}
		}
		if at.Region != "" {
			names = append(names, at.WholeZone().String())
		}
	}
	return spelling.Nearest(written.WholeZone().String(), names)
}
