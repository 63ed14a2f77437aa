package policies

import (
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

const distributeWithOutlierDetectionID = "distribute-with-outlier-detection"

var distributeWithOutlierDetection = Check{
	ID:        distributeWithOutlierDetectionID,
	Default:   Deny,
	Summary:   "A policy has both distribute and outlierDetection. Pods are still ejected, but traffic never fails over beyond the listed localities.",
	checkRule: checkDistributeWithOutlierDetection,
}

func checkDistributeWithOutlierDetection(s *ruleSubject) {
	for p := range s.distinct() {
		if p.routing.Mode != locality.Distribute || p.routing.Source != locality.FromRule || p.OutlierFrom == nil {
			continue
		}
		s.report(Fault{Scope: p.Scope}, func() (string, string) {
			path := p.OutlierFrom.Place.String() + ".outlierDetection"
			if s.owns(p.BalancerFrom) && (p.BalancerFrom == p.Nearest || !s.owns(p.OutlierFrom)) {
				path = settingPath(p.BalancerFrom) + ".distribute"
			}
			return path, "with both distribute and outlierDetection, traffic" + of(p.Scope) + " never fails over beyond the listed localities. " +
				"Drop one of them, or replace distribute with the label " + keys.Balance + "=enabled, " +
				"or keep both with the annotation " + keys.Ignore + "=" + distributeWithOutlierDetectionID + "."
		})
	}
}
