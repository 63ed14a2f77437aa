package weights

import (
	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Strip sets a rule's Written to its spec without the additions that its mark lists. A mark can only remove what it
// describes exactly, so a forged one hides nothing once Written is what gets stored.
func Strip(rule *destinationrule.Rule) *destinationrule.Rule {
	var listed additions
	listed, rule.MarkErr = parseMark(rule.Annotations.Weights)
	listed.strip(rule)
	rule.Tampered = len(listed) > 0
	return rule
}

// ReadStripped reads a rule and strips it.
func ReadStripped(object string) (*destinationrule.Rule, error) {
	rule, err := destinationrule.Read(object)
	if err != nil {
		return nil, err
	}
	return Strip(rule), nil
}

// strip takes the additions out of the rule's Written, and leaves in the map those that it does not find.
func (a additions) strip(rule *destinationrule.Rule) {
	listed := len(a)
	if listed == 0 {
		return
	}
	spec := a.stripPolicy("", object(rule.WrittenJSON))
	if len(a) > 0 {
		spec = spec.editSubsets(a.stripPolicy)
	}
	if len(a) < listed {
		rule.WrittenJSON = string(spec)
		rule.Written = destinationrule.ReadSpec(gjson.Parse(rule.WrittenJSON))
	}
}

// stripPolicy strips the trafficPolicy of the spec itself, or of one subset.
func (a additions) stripPolicy(subset string, parent object) object {
	entries := parent.items(portsPath)
	var kept []object
	writtenEmpty := ""
	for _, entry := range entries {
		scope := locality.Scope{Subset: subset, Port: entry.port()}
		switch added := a[scope]; {
		case scope.Port == 0:
			kept = append(kept, entry)
		case added.isCopy(copiedEntry, string(entry)):
			delete(a, scope)
			writtenEmpty = max(writtenEmpty, added.Empty)
		default:
			kept = append(kept, a.stripBalancer(scope, entry))
		}
	}
	if len(kept) > 0 {
		parent = parent.setItems(portsPath, kept)
	} else if len(entries) > 0 {
		parent = parent.remove(portsPath, writtenEmpty)
	}
	return a.stripBalancer(locality.Scope{Subset: subset}, parent)
}

func (a additions) stripBalancer(scope locality.Scope, parent object) object {
	added, listed := a[scope]
	if !listed {
		return parent
	}
	at := balancerPath(scope)
	if !added.isCopy(copiedBalancer, parent.get(at).Raw) {
		// A copy that the user has edited is theirs now, all but our field.
		at = at.and(settingKey, added.Field)
		if added.Field == "" || !hasDigest(parent.get(at).Raw, added.Digest) {
			return parent
		}
	}
	delete(a, scope)
	return parent.remove(at, added.Empty)
}
