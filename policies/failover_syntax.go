package policies

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var failoverSyntax = Check{
	ID:        "failover-syntax",
	Default:   Deny,
	Summary:   "A failover entry names a zone, a wildcard or its own region, or stands beside a topology key in failoverPriority.",
	shape:     true,
	checkRule: checkFailoverSyntax,
}

func checkFailoverSyntax(s *ruleSubject) {
	for _, block := range s.written {
		setting := block.Setting()
		for i, entry := range setting.Failover {
			checkFailoverEntry(s, block, i, entry)
		}
		if at := slices.IndexFunc(setting.Priority, locality.IsTopologyKey); at >= 0 && len(setting.Failover) > 0 {
			s.report(Fault{Scope: block.Scope, Amount: 1}, func() (string, string) {
				return itemPath(block, "failoverPriority", at), quote(setting.Priority[at]) + " and failover both order localities, which Istio refuses. Remove the topology keys, or failover."
			})
		}
	}
}

func isRegionName(text string) bool {
	return text != "" && !strings.ContainsAny(text, "/*")
}

func checkFailoverEntry(s *ruleSubject, block *locality.Block, index int, entry locality.RegionFailover) {
	for _, end := range [...]struct{ key, region string }{{"from", entry.From}, {"to", entry.To}} {
		if !isRegionName(end.region) {
			s.report(Fault{Scope: block.Scope, Subject: end.region, With: end.key}, func() (string, string) {
				return itemPath(block, "failover", index) + "." + end.key, quote(end.region) + " is not a region, so the entry never matches. Name one region; its zones fail over to each other by themselves."
			})
		}
	}
	if entry.From == entry.To && isRegionName(entry.From) {
		s.report(Fault{Scope: block.Scope, Subject: entry.From}, func() (string, string) {
			return itemPath(block, "failover", index), quote(entry.From) + " fails over to itself, so no other region is preferred. Name another region, or remove the entry."
		})
	}
}
