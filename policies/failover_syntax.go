package policies

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var failoverSyntax = Check{
	ID:      "failover-syntax",
	Default: Deny,
	Summary: "A failover entry names a zone, a wildcard or its own region, or stands beside a topology " +
		"key in failoverPriority.",
	shape:  true,
	onRule: checkFailoverSyntax,
}

func checkFailoverSyntax(s *ruleSubject) (found findings) {
	const notRegion = "%s is not a region, so the entry never matches. " +
		"Name one region; its zones fail over to each other by themselves."
	for _, block := range s.written {
		setting := block.Setting()
		for i, entry := range setting.Failover {
			if !isRegionName(entry.From) {
				found.add(Fault{Scope: block.Scope, Subject: entry.From, With: "from"}, itemPath(block, "failover", i)+".from",
					notRegion, quote(entry.From))
			}
			if !isRegionName(entry.To) {
				found.add(Fault{Scope: block.Scope, Subject: entry.To, With: "to"}, itemPath(block, "failover", i)+".to",
					notRegion, quote(entry.To))
			} else if entry.From == entry.To {
				found.add(Fault{Scope: block.Scope, Subject: entry.From}, itemPath(block, "failover", i),
					"%s fails over to itself, so no other region is preferred. Name another region, or remove the entry.",
					quote(entry.From))
			}
		}
		if at := slices.IndexFunc(setting.Priority, locality.IsTopologyKey); at >= 0 && len(setting.Failover) > 0 {
			found.add(Fault{Scope: block.Scope, Amount: 1}, itemPath(block, "failoverPriority", at),
				"%s and failover both order localities, which Istio refuses. Remove the topology keys, or failover.",
				quote(setting.Priority[at]))
		}
	}
	return found
}

func isRegionName(text string) bool {
	return text != "" && !strings.ContainsAny(text, "/*")
}
