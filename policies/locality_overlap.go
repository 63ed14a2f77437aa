package policies

import (
	"fmt"
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var localityOverlap = Check{
	ID:        "locality-overlap",
	Default:   Deny,
	Summary:   "Two keys of a row can match one locality, or an earlier from covers a later one.",
	shape:     true,
	checkRule: checkLocalityOverlap,
}

func checkLocalityOverlap(s *ruleSubject) {
	for _, block := range s.written {
		checkSourceOverlap(s, block)
	}
	for row := range s.rows() {
		checkDestinationOverlap(s, row)
	}
}

// stems indexes valid patterns, so that finding one that covers another takes three lookups.
type stems map[locality.Stem]locality.Pattern

func (known stems) covering(stem locality.Stem) (locality.Pattern, bool) {
	for more := true; more; stem, more = stem.Parent() {
		if pattern, found := known[stem]; found {
			return pattern, true
		}
	}
	return "", false
}

func checkSourceOverlap(s *ruleSubject, block *locality.Block) {
	earlier, inside := stems{}, stems{}
	for i := range block.Setting().Distribute {
		row := rowOf(block, i)
		if row.From.Validate() != nil {
			continue
		}
		stem := row.From.Stem()
		if wider, covered := earlier.covering(stem); covered {
			s.report(row.fault("", 0), func() (string, string) {
				return row.path() + ".from", fmt.Sprintf("%s never applies, because the earlier %s matches first. Move the narrower row up, or remove one.", quote(row.From), quote(wider))
			})
			continue
		}
		// Istio takes a wider row after a narrower one only if it ends in a wildcard.
		if narrower, found := inside[stem]; found && !strings.HasSuffix(string(row.From), "*") {
			s.report(row.fault("", 1), func() (string, string) {
				return row.path() + ".from", fmt.Sprintf("Istio refuses %s after %s as an overlap. Write %s.", quote(row.From), quote(narrower), quote(row.From+"/*"))
			})
		}
		earlier[stem] = row.From
		for parent, _ := stem.Parent(); parent != ""; parent, _ = parent.Parent() {
			inside[parent] = row.From
		}
	}
}

func checkDestinationOverlap(s *ruleSubject, row writtenRow) {
	if len(row.To) < 2 {
		return
	}
	keys := stems{}
	for _, weight := range row.To {
		// Of "eu/a" and "eu/a/*", keep the same one whatever the order of the keys.
		if weight.To.Validate() == nil && weight.To > keys[weight.To.Stem()] {
			keys[weight.To.Stem()] = weight.To
		}
	}
	for _, weight := range row.To {
		stem := weight.To.Stem()
		other, overlaps := keys[stem]
		if other == weight.To {
			parent, more := stem.Parent()
			if other, overlaps = keys.covering(parent); !more {
				continue
			}
		}
		if overlaps && weight.To.Validate() == nil {
			s.report(row.fault(weight.To, 0), func() (string, string) {
				return row.keyPath(weight.To), fmt.Sprintf("overlaps %s, so the split changes at random from one push to the next. Name each locality once.", quote(other))
			})
		}
	}
}
