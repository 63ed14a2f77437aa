package policies

var spreadMissing = Check{
	ID:              "spread-missing",
	Default:         Warn,
	Summary:         "A stored Deployment qualifies for spread constraints but has none.",
	NeedsCluster:    true,
	OnlyIn:          "the audit and check --cluster",
	checkDeployment: checkSpreadMissing,
}

func checkSpreadMissing(s *deploymentSubject) {
	if !s.options.Stored || len(s.object.Constraints) > 0 {
		return
	}
	if wanted, _ := s.judge.wantedSpread(s.object, s.options.Namespace); len(wanted) > 0 {
		s.report(Fault{}, func() (string, string) {
			return ConstraintsPath, "is empty, so the pods may gather in one zone. Zonewarden adds constraints at the next rollout, such as `kubectl rollout restart`."
		})
	}
}
