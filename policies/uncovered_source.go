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
	onRule:       checkUncoveredSource,
}

func checkUncoveredSource(s *ruleSubject) (found findings) {
	for _, block := range s.effective(locality.Distribute) {
		var uncovered []string
		for i := range s.nodes {
			if at := s.nodes[i].Locality; at.Zone != "" && block.Setting().RowFor(at) == nil {
				uncovered = append(uncovered, quote(at.String()))
			}
		}
		if len(uncovered) > 0 {
			found.add(Fault{Scope: block.Scope}, settingPath(block)+".distribute",
				`no row matches callers in %s, so they send to every zone. Add rows for them, or a last row from "*".`,
				shortList(uncovered))
		}
	}
	return found
}

// shortList names the first few items, and counts the rest.
func shortList(items []string) string {
	const named = 3
	if len(items) <= named {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:named], ", "), len(items)-named)
}
