package policies

import (
	"slices"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var blackHole = Check{
	ID:      "black-hole",
	Default: Warn,
	Summary: "A row's destinations hold no ready endpoint while other localities do, so its callers' " +
		"requests fail.",
	NeedsCluster: true,
	onRule:       checkBlackHole,
}

func checkBlackHole(s *ruleSubject) (found findings) {
	for i := range s.routes {
		p := &s.routes[i]
		if !p.hasOwnWeights() || !s.inForce(p) || !s.owns(p.BalancerFrom) {
			continue
		}
		ready := readyLocalities(p.endpoints)
		if len(ready) == 0 {
			continue
		}
		hasEndpoint := func(weight locality.Weight) bool { return weight.To.MatchesAny(ready) }
		for index := range p.Setting().Distribute {
			row := rowOf(p.BalancerFrom, index)
			if slices.ContainsFunc(row.To, hasEndpoint) || !s.hasCallers(row) {
				continue
			}
			found.add(Fault{Scope: p.Scope, Subject: string(row.From)}, row.path()+".to",
				"no ready endpoint%s is in these localities, so calls from %s fail. Add a locality that has one, such as %s.",
				of(p.Scope), quote(row.From), quote(ready[0].WholeZone().Pattern()))
		}
	}
	return found
}

func readyLocalities(endpoints []locality.Endpoints) []locality.Locality {
	ready := make([]locality.Locality, 0, len(endpoints))
	for _, group := range endpoints {
		if group.Ready > 0 {
			ready = append(ready, group.Locality)
		}
	}
	return ready
}

// hasCallers reports whether some known caller would get a row. With no node known, any might.
func (s *ruleSubject) hasCallers(row writtenRow) bool {
	return len(s.nodes) == 0 || slices.ContainsFunc(s.localities, func(at locality.Locality) bool {
		return row.From.Matches(at) && row.block.Setting().RowIndex(at) == row.index
	})
}
