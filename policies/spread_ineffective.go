package policies

import (
	"fmt"
	"strings"

	"github.com/zonewarden/zonewarden/cluster/workload"
)

var spreadIneffective = Check{
	ID:         "spread-ineffective",
	Default:    Warn,
	Summary:    "A Deployment's own constraint has a selector that misses its own pods.",
	onWorkload: checkSpreadIneffective,
}

func checkSpreadIneffective(s *workloadSubject) (found findings) {
	var podLabels map[string]string
	for i, constraint := range s.object.Constraints {
		// The API server makes sure that the Deployment's own selector, which ours use, matches.
		if strings.Contains(constraint.JSON, `"labelSelector":`+s.object.Selector.Raw) {
			continue
		}
		if podLabels == nil {
			podLabels = s.object.PodLabels()
		}
		if constraint.Misses(podLabels) {
			found.add(Fault{Subject: constraint.TopologyKey}, fmt.Sprintf("%s[%d].labelSelector", workload.ConstraintsPath, i),
				"does not match this Deployment's pods, so they are not spread. Copy spec.selector here.")
		}
	}
	return found
}
