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
	for _, p := range s.active {
		ready := readyLocalities(p)
		if len(ready) == 0 {
			continue
		}
		setting := &p.Routing.Setting
		hasEndpoint := func(weight locality.Weight) bool { return weight.To.MatchesAny(ready) || s.mayBeRemote(weight.To) }
		for index, row := range setting.Distribute {
			if slices.ContainsFunc(row.To, hasEndpoint) || !s.hasCallers(setting, index) {
				continue
			}
			fault := Fault{Scope: p.Scope, Subject: string(row.From)}
			if p.Routing.Source == locality.FromMesh {
				found.add(fault, s.localityPath(p),
					"the mesh's distribute applies here, and no ready endpoint%s is where it sends calls from %s, so they fail. "+
						"Give this rule a localityLbSetting of its own, or one with enabled: false.", of(p.Scope), quote(row.From))
			} else if s.owns(p.BalancerFrom) {
				found.add(fault, rowOf(p.BalancerFrom, index).path()+".to",
					"no ready endpoint%s is in these localities, so calls from %s fail. %s",
					of(p.Scope), quote(row.From), blackHoleFix(ready))
			}
		}
	}
	return found
}

func blackHoleFix(ready []locality.Locality) string {
	at := slices.IndexFunc(ready, func(l locality.Locality) bool { return l.Region != "" })
	if at < 0 {
		return `The endpoints have no locality, which only "*" matches.`
	}
	return "Add a locality that has one, such as " + quote(ready[at].WholeZone().Pattern()) + "."
}

// readyLocalities lists those that have a ready endpoint, if the route follows weights.
func readyLocalities(p *route) []locality.Locality {
	if p.Routing.Mode != locality.Distribute {
		return nil
	}
	ready := make([]locality.Locality, 0, len(p.endpoints))
	for _, group := range p.endpoints {
		if group.Ready > 0 {
			ready = append(ready, group.Locality)
		}
	}
	return ready
}

// hasCallers reports whether some known caller would get a row. With no node known, any might.
func (s *ruleSubject) hasCallers(setting *locality.Setting, row int) bool {
	return len(s.nodes) == 0 || slices.ContainsFunc(s.localities, func(at locality.Locality) bool {
		return setting.Distribute[row].From.Matches(at) && setting.RowIndex(at) == row
	})
}
