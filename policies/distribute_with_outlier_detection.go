package policies

import (
	"github.com/zonewarden/zonewarden/internal/keys"
)

const distributeWithOutlierDetectionID = "distribute-with-outlier-detection"

var distributeWithOutlierDetection = Check{
	ID:      distributeWithOutlierDetectionID,
	Default: Deny,
	Summary: "A policy has both distribute and outlierDetection. Pods are still ejected, but traffic " +
		"never fails over beyond the listed localities.",
	onRule: checkDistributeWithOutlierDetection,
}

func checkDistributeWithOutlierDetection(s *ruleSubject) (found findings) {
	for _, p := range s.distinct {
		if !p.hasOwnWeights() || p.OutlierFrom == nil {
			continue
		}
		path := p.OutlierFrom.Place.String() + ".outlierDetection"
		if s.owns(p.BalancerFrom) && (p.BalancerFrom == p.Nearest || !s.owns(p.OutlierFrom)) {
			path = settingPath(p.BalancerFrom) + ".distribute"
		}
		found.add(Fault{Scope: p.Scope}, path,
			"with both distribute and outlierDetection, traffic%s never fails over beyond the listed localities. "+
				"Drop one of them, or replace distribute with the label %s=enabled, or keep both with the annotation %s=%s.",
			of(p.Scope), keys.Balance, keys.Ignore, distributeWithOutlierDetectionID)
	}
	return found
}
