package weights

import (
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// MaxBytes is the most that a rule may take with its weights. etcd stores at most 1.5 MiB by default, and the rest is
// room for managedFields and for the user's next edit.
const MaxBytes = 1 << 20

// rowNames is how many localities a row usually names: where it is from, its own zone, two other zones, and one in
// another region.
const rowNames = 5

// Fits reports whether a rule would stay within MaxBytes if each of its policies needed rows of its own for a service
// in these localities. It solves nothing, so it is quick enough for admission.
func Fits(rule *destinationrule.Rule, localities []locality.Locality) bool {
	zones := map[locality.Locality]bool{}
	rows := 0
	for _, at := range localities {
		if zone := at.WholeZone(); !zones[zone] {
			zones[zone] = true
			// Each zone has a row, and a place in the last row, which is for all other callers.
			rows += len(`{"from":,"to":{}},`) + (rowNames+1)*(len(`"//*":10,`)+len(at.Region)+len(at.Zone))
		}
	}
	return len(rule.WrittenJSON)+rule.Written.PolicyCount()*rows <= MaxBytes
}
