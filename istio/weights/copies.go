package weights

import (
	"encoding/json"

	"google.golang.org/protobuf/proto"
	networking "istio.io/api/networking/v1alpha3"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// A client that reads a rule into Istio's Go types writes it back in another spelling: 2m becomes 120s, and a field at
// its default is dropped. Our copies then no longer have their digests, so they are compared with the stored ones.

// noteCopies gives each addition that is a copy its text in the stored rule, and reports whether there was any.
func (a additions) noteCopies(stored *destinationrule.Rule) (found bool) {
	note := func(scope locality.Scope, block string) {
		if added := a[scope]; added.Copy != "" && hasDigest(block, added.CopyDigest) {
			added.storedCopy = block
			a[scope] = added
			found = true
		}
	}
	for _, subset := range object(stored.SpecJSON).items(subsetsPath) {
		scope := locality.Scope{Subset: subset.get(path{"name"}).Str}
		note(scope, subset.get(balancerPath(scope)).Raw)
		for _, entry := range subset.items(portsPath) {
			note(locality.Scope{Subset: scope.Subset, Port: entry.port()}, string(entry))
		}
	}
	return found
}

// isCopy reports whether a block is the copy that the addition lists.
func (a *addition) isCopy(kind copied, block string) bool {
	switch {
	case a.Copy != kind:
		return false
	case hasDigest(block, a.CopyDigest):
		return true
	case kind == copiedEntry:
		return sameToIstio(a.storedCopy, block, &networking.TrafficPolicy_PortTrafficPolicy{})
	default:
		return sameToIstio(a.storedCopy, block, &networking.LoadBalancerSettings{})
	}
}

func sameToIstio(a, b string, empty proto.Message) bool {
	first, second := proto.Clone(empty), proto.Clone(empty)
	return json.Unmarshal([]byte(a), first) == nil && json.Unmarshal([]byte(b), second) == nil &&
		proto.Equal(first, second)
}
