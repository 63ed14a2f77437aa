package policies

import (
	"github.com/zonewarden/zonewarden/istio/locality"
)

var singleDestination = Check{
	ID:      "single-destination",
	Default: Warn,
	Summary: "A row's only key is not *, so its callers get no endpoint once that locality empties.",
	onRule:  checkSingleDestination,
}

func checkSingleDestination(s *ruleSubject) (found findings) {
	for _, block := range s.effective(locality.Distribute) {
		for i := range block.Setting().Distribute {
			if row := rowOf(block, i); len(row.To) == 1 && row.To[0].To != locality.Anywhere {
				found.add(row.fault(row.To[0].To, 0), row.path()+".to",
					"calls from %s fail once %s has no ready pod. Give a second locality at least 1.",
					quote(row.From), quote(row.To[0].To))
			}
		}
	}
	return found
}
