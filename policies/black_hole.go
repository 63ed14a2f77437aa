package policies

import (
	"slices"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var blackHole = Check{
	ID:           "black-hole",
	Default:      Warn,
	Summary:      "A row's destinations hold no ready endpoint while other localities do, so its callers' requests fail.",
	NeedsCluster: true,
	checkRule:    checkBlackHole,
}

func checkBlackHole(s *ruleSubject) {
	var ready []locality.Locality
	for i := range s.policies {
		p := &s.policies[i]
		if p.routing.Mode != locality.Distribute || p.routing.Source != locality.FromRule || !s.inForce(p) || !s.owns(p.BalancerFrom) {
			continue
		}
		ready = slices.Grow(ready[:0], len(p.endpoints))
		for _, group := range p.endpoints {
			if group.Ready > 0 {
				ready = append(ready, group.Locality)
			}
		}
		if len(ready) == 0 {
			continue
		}
		for index := range p.Setting().Distribute {
			row := rowOf(p.BalancerFrom, index)
			if slices.ContainsFunc(row.To, func(w locality.Weight) bool { return w.To.MatchesAny(ready) }) || !s.hasCallers(row) {
				continue
			}
			s.report(Fault{Scope: p.Scope, Subject: string(row.From)}, func() (string, string) {
				return row.path() + ".to", "no ready endpoint" + of(p.Scope) + " is in these localities, so calls from " + quote(row.From) +
					" fail. Add a locality that has one, such as " + quote(ready[0].WholeZone().Pattern()) + "."
			})
		}
	}
}

// hasCallers reports whether some known caller would get a row. With no node known, any might.
func (s *ruleSubject) hasCallers(row writtenRow) bool {
	return len(s.nodes) == 0 || slices.ContainsFunc(s.localities, func(at locality.Locality) bool {
		return row.From.Matches(at) && row.block.Setting().RowIndex(at) == row.index
	})
}
