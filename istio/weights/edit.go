package weights

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

const (
	policyKey     = "trafficPolicy"
	balancerKey   = "loadBalancer"
	settingKey    = "localityLbSetting"
	distributeKey = "distribute"
	priorityKey   = "failoverPriority"
)

// object is a JSON object as text. Edits keep every field that we do not know.
type object string

// path is a chain of keys.
type path []string

func (p path) String() string { return strings.Join(p, ".") }

func (p path) and(more ...string) path { return slices.Concat(p, more) }

var (
	subsetsPath = path{"subsets"}
	portsPath   = path{policyKey, "portLevelSettings"}
	healthPath  = path{"metadata", "annotations", gjson.Escape(keys.Health)}
	markPath    = path{"metadata", "annotations", gjson.Escape(keys.Weights)}
)

// balancerPath leads to loadBalancer from the object that holds a scope: the spec, a subset or
// a port entry.
func balancerPath(scope locality.Scope) path {
	if scope.Port != 0 {
		return path{balancerKey}
	}
	return path{policyKey, balancerKey}
}

func (o object) get(at path) gjson.Result {
	return gjson.Get(string(o), at.String())
}

func (o object) has(at path) bool {
	return o.get(at).Exists()
}

// set creates any missing parents. sjson fails only on paths that are not plain keys.
func (o object) set(at path, value string) object {
	edited, _ := sjson.SetRaw(string(o), at.String(), value)
	return object(edited)
}

func isEmpty(value gjson.Result) bool {
	return value.Type == gjson.JSON && strings.TrimSpace(value.Raw[1:len(value.Raw)-1]) == ""
}

// emptyKey returns the key on a path whose value is {} or [], if there is one.
func (o object) emptyKey(at path) string {
	for depth := range at {
		if isEmpty(o.get(at[:depth+1])) {
			return at[depth]
		}
	}
	return ""
}

// remove deletes a value and the parents that this leaves empty, but keeps the key that the
// user wrote empty.
func (o object) remove(at path, writtenEmpty string) object {
	// Find the outermost key that leads to nothing else.
	outermost := 0
	emptied, brackets := -1, "{}"
	value := gjson.Parse(string(o))
	for depth, key := range at {
		parent := value
		value = parent.Get(key)
		if !value.Exists() {
			return o
		}
		if !holdsOnly(parent, value) {
			outermost = depth
		}
		if key == writtenEmpty {
			emptied = depth
			if value.IsArray() {
				brackets = "[]"
			}
		}
	}
	if emptied >= outermost {
		return o.set(at[:emptied+1], brackets)
	}
	edited, _ := sjson.Delete(string(o), at[:outermost+1].String())
	return object(edited)
}

// holdsOnly reports whether an object has no field but the one that Get found in it.
func holdsOnly(parent, field gjson.Result) bool {
	start := field.Index - parent.Index
	return !strings.Contains(parent.Raw[:start], ",") && !strings.Contains(parent.Raw[start+len(field.Raw):], ",")
}

// items splits a list, so that each item is edited alone and the cost stays linear.
func (o object) items(at path) []object {
	var items []object
	for item := range o.get(at).Values() {
		items = append(items, object(item.Raw))
	}
	return items
}

func (o object) setItems(at path, items []object) object {
	return o.set(at, joinItems(items))
}

func joinItems(items []object) string {
	list := []byte{'['}
	for _, item := range items {
		list = append(append(list, item...), ',')
	}
	return string(append(bytes.TrimSuffix(list, []byte{','}), ']'))
}

// editSubsets replaces each subset by what edit makes of it.
func (o object) editSubsets(edit func(name string, subset object) object) object {
	subsets := o.items(subsetsPath)
	seen := make(map[string]bool, len(subsets))
	changed := false
	for i, subset := range subsets {
		// Istio uses the first subset of a name.
		if name := subset.get(path{"name"}).Str; name != "" && !seen[name] {
			seen[name] = true
			subsets[i] = edit(name, subset)
			changed = changed || subsets[i] != subset
		}
	}
	if !changed {
		return o
	}
	return o.setItems(subsetsPath, subsets)
}

func (o object) port() uint32 {
	return uint32(o.get(path{"port", "number"}).Uint())
}
