package cluster

import (
	"maps"
	"slices"
)

// ServiceMetadata returns what the view keeps of a Service's metadata, without gathering its endpoints.
func (v *View) ServiceMetadata(key Key) Metadata {
	v.mu.Lock()
	defer v.mu.Unlock()
	if s := v.peek(key.Namespace).services[key.Name]; s != nil && s.exists {
		return s.metadata
	}
	return Metadata{}
}

// ServiceKeys lists the Services of a namespace, in order.
func (v *View) ServiceKeys(namespace string) []Key {
	v.mu.Lock()
	defer v.mu.Unlock()
	services := v.peek(namespace).services
	var found []Key
	for _, name := range slices.Sorted(maps.Keys(services)) {
		if services[name].exists {
			found = append(found, services[name].key)
		}
	}
	return found
}

// NamespaceNames lists, in order, the namespaces of which the view holds anything.
func (v *View) NamespaceNames() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Sorted(maps.Keys(v.namespaces))
}
