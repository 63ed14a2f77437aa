package policies

import (
	"fmt"

	"github.com/zonewarden/zonewarden/istio/locality"
)

var localitySyntax = Check{
	ID:        "locality-syntax",
	Default:   Deny,
	Summary:   "A pattern has an empty or fourth segment, or a * that is not the whole last segment.",
	shape:     true,
	checkRule: checkLocalitySyntax,
}

func checkLocalitySyntax(s *ruleSubject) {
	words := func(pattern locality.Pattern, err error) string {
		return fmt.Sprintf(`%s %v, so it does not match what it seems to. Write "region/zone/*", "region/*" or "*".`, quote(pattern), err)
	}
	for row := range s.rows() {
		if err := row.From.Validate(); err != nil {
			s.report(row.fault("", 0), func() (string, string) { return row.path() + ".from", words(row.From, err) })
		}
		for _, weight := range row.To {
			if err := weight.To.Validate(); err != nil {
				// The key is the fault, so mending the row's from does not make it a new one.
				s.report(Fault{Scope: row.block.Scope, With: string(weight.To), Amount: 1}, func() (string, string) {
					return row.keyPath(weight.To), words(weight.To, err)
				})
			}
		}
	}
}
