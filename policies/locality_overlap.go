package policies

import (
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var localityOverlap = Check{
	ID:      "locality-overlap",
	Default: Deny,
	Summary: "Two keys of a row can match one locality, or an earlier from covers a later one.",
	shape:   true,
	onRule:  checkLocalityOverlap,
}

func checkLocalityOverlap(s *ruleSubject) (found findings) {
	for _, block := range s.written {
		found = append(found, checkSourceOverlap(block)...)
	}
	for _, row := range s.rows {
		found = append(found, checkDestinationOverlap(row)...)
	}
	return found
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

func checkSourceOverlap(block *locality.Block) (found findings) {
	earlier, inside := stems{}, stems{}
	for i := range block.Setting().Distribute {
		row := rowOf(block, i)
		if row.From.Validate() != nil {
			continue
		}
		stem := row.From.Stem()
		if wider, covered := earlier.covering(stem); covered {
			found.add(row.fault("", 0), row.path()+".from",
				"%s never applies, because the earlier %s matches first. Move the narrower row up, or remove one.",
				quote(row.From), quote(wider))
			continue
		}
		// Istio takes a wider row after a narrower one only if it ends in a wildcard.
		if narrower, follows := inside[stem]; follows && !strings.HasSuffix(string(row.From), "*") {
			found.add(row.fault("", 1), row.path()+".from",
				"Istio refuses %s after %s as an overlap. Write %s.", quote(row.From), quote(narrower), quote(row.From+"/*"))
		}
		earlier[stem] = row.From
		for parent, _ := stem.Parent(); parent != ""; parent, _ = parent.Parent() {
			inside[parent] = row.From
		}
	}
	return found
}

func checkDestinationOverlap(row writtenRow) (found findings) {
	if len(row.To) < 2 {
		return nil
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
			parent, hasParent := stem.Parent()
			if !hasParent {
				continue
			}
			other, overlaps = keys.covering(parent)
		}
		if overlaps && weight.To.Validate() == nil {
			found.add(row.fault(weight.To, 0), row.keyPath(weight.To),
				"overlaps %s, so the split changes at random from one push to the next. Name each locality once.", quote(other))
		}
	}
	return found
}
