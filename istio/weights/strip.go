package weights

import (
	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Strip sets a rule's Written to its spec without the additions that its mark lists. A mark can only
// remove what it describes exactly, so a forged one hides nothing once Written is what gets stored.
func Strip(r *destinationrule.Rule) *destinationrule.Rule {
	r.Tampered, r.MarkErr = strip(r, r.Annotations.Weights, nil)
	return r
}

// ReadStripped reads a rule and strips it.
func ReadStripped(object string) (*destinationrule.Rule, error) {
	rule, err := destinationrule.Read(object)
	if err != nil {
		return nil, err
	}
	return Strip(rule), nil
}

func strip(r *destinationrule.Rule, markText string, spared map[locality.Scope]bool) (missing bool, err error) {
	if markText == "" {
		return false, nil
	}
	pending, err := parseMark(markText)
	if err != nil {
		return false, err
	}
	for scope := range spared {
		delete(pending, scope)
	}
	listed := len(pending)
	spec := stripping(pending).holder("", object(r.WrittenJSON))
	if stripping(pending).inSubsets() {
		spec = spec.editSubsets(stripping(pending).holder)
	}
	if len(pending) < listed {
		r.Written, r.WrittenJSON = destinationrule.ReadSpec(gjson.Parse(string(spec))), string(spec)
	}
	return len(pending) > 0, nil
}

// stripping holds the additions that have not been found yet.
type stripping map[locality.Scope]addition

func (u stripping) inSubsets() bool {
	for scope := range u {
		if scope.Subset != "" {
			return true
		}
	}
	return false
}

// holder undoes the additions in the spec itself or in one subset.
func (u stripping) holder(subset string, holder object) object {
	entries := holder.items(portsPath)
	kept, writtenEmpty := entries[:0], ""
	for _, entry := range entries {
		scope := locality.Scope{Subset: subset, Port: entry.port()}
		if added := u[scope]; scope.Port == 0 {
			kept = append(kept, entry)
		} else if added.Copy == copiedEntry && hasDigest(string(entry), added.CopyDigest) {
			delete(u, scope)
			writtenEmpty = max(writtenEmpty, added.Empty)
		} else {
			kept = append(kept, u.block(scope, entry))
		}
	}
	if len(kept) > 0 {
		holder = holder.setItems(portsPath, kept)
	} else if len(entries) > 0 {
		holder = holder.remove(portsPath, writtenEmpty)
	}
	return u.block(locality.Scope{Subset: subset}, holder)
}

func (u stripping) block(scope locality.Scope, holder object) object {
	added, listed := u[scope]
	if !listed {
		return holder
	}
	at := balancerPath(scope)
	if added.Copy != copiedBalancer || !hasDigest(holder.get(at).Raw, added.CopyDigest) {
		// A copy that the user has edited is theirs now, all but our field.
		if at = at.and(settingKey, added.Field); added.Field == "" || !hasDigest(holder.get(at).Raw, added.Digest) {
			return holder
		}
	}
	delete(u, scope)
	return holder.remove(at, added.Empty)
}
