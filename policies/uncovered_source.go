package policies

import (
	"fmt"
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var uncoveredSource = Check{
	ID:           "uncovered-source",
	Default:      Warn,
	Summary:      "A zone with nodes matches no from, so its callers spread evenly and have no failover.",
	NeedsCluster: true,
	checkRule:    checkUncoveredSource,
}

func checkUncoveredSource(s *ruleSubject) {
	const named = 3
	for block := range s.effective(locality.Distribute) {
		var uncovered []string
		for i := range s.nodes {
			if at := s.nodes[i].Locality; at.Zone != "" && block.Setting().RowFor(at) == nil {
				uncovered = append(uncovered, quote(at.String()))
			}
		}
		if len(uncovered) == 0 {
			continue
		}
		s.report(Fault{Scope: block.Scope}, func() (string, string) {
			list := strings.Join(uncovered[:min(named, len(uncovered))], ", ")
			if len(uncovered) > named {
				list += fmt.Sprintf(" and %d more", len(uncovered)-named)
			}
			return settingPath(block) + ".distribute", "no row matches callers in " + list + `, so they send to every zone. Add rows for them, or a last row from "*".`
		})
	}
}
