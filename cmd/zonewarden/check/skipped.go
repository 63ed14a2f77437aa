package check

import (
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/terminal"
)

// losses say what goes without each kind.
var losses = map[cluster.Kind]string{
	cluster.Nodes: "zones are unknown, and most of unknown-locality, uncovered-source, locality-unlabelled, " +
		"spread-unschedulable, zone-overload and black-hole are skipped",
	cluster.Namespaces:       "mode and spread labels may be missed",
	cluster.MeshConfig:       "Istio's default mesh configuration is assumed",
	cluster.Pods:             "the pods of a subset may be unknown",
	cluster.Services:         "unknown-host, black-hole and zone-overload are skipped for unseen hosts",
	cluster.EndpointSlices:   "endpoints may be unknown",
	cluster.WorkloadEntries:  "some endpoints may be left out",
	cluster.ServiceEntries:   "unknown-host and dns-failover-priority are skipped for unseen hosts",
	cluster.DestinationRules: "shadowed-rule may miss a rule",
}

func (c *checker) note(text string) {
	c.report.Notes = append(c.report.Notes, text)
}

// noteSkipped tells the user what a clean result does not cover.
func (c *checker) noteSkipped() {
	for _, gap := range c.Gaps {
		c.note(c.Forbidden(gap) + ", so " + losses[gap.Kind] + ".")
	}
	if c.exempt+c.report.Rules+c.report.Deployments+len(c.report.Others)+len(c.report.Findings)+len(c.Problems) == 0 {
		c.note("Found no DestinationRule or Deployment to check.")
	}
	if c.exempt > 0 {
		c.note("Skipped " + terminal.Count(c.exempt, "object") + " in excluded or disabled namespaces.")
	}
}
