package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// sidecarScope is a Sidecar resource, which limits the services that istiod tells a proxy about.
type sidecarScope struct {
	key               Key
	created, revision string
	hasSelector       bool
	selector          map[string]string
	// egress holds each listener's hosts, as "namespace/host".
	egress [][]string
}

func (v *View) putSidecar(key Key, object []byte) error {
	var in jsonread.Reader
	whole := gjson.ParseBytes(object)
	next := &sidecarScope{
		key:         key,
		created:     whole.Get("metadata.creationTimestamp").Str,
		revision:    whole.Get("metadata.labels." + gjson.Escape(destinationrule.RevisionLabel)).Str,
		hasSelector: whole.Get("spec.workloadSelector").IsObject(),
	}
	in.At(whole, "spec.workloadSelector.labels", func(labels gjson.Result) { next.selector = in.StringMap(labels) })
	in.At(whole, "spec.egress", func(egress gjson.Result) {
		in.List(egress, func(_ int, listener gjson.Result) {
			next.egress = append(next.egress, in.Strings(listener.Get("hosts")))
		})
	})
	if err := in.Err(); err != nil {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.setSidecar(key, next)
	return nil
}

func (v *View) setSidecar(key Key, next *sidecarScope) {
	if v.mesh.sidecars == nil {
		v.mesh.sidecars = map[string][]*sidecarScope{}
	}
	sidecars := slices.DeleteFunc(v.mesh.sidecars[key.Namespace], func(s *sidecarScope) bool { return s.key == key })
	if next != nil {
		sidecars = append(sidecars, next)
		slices.SortFunc(sidecars, func(a, b *sidecarScope) int { return byAge(a.created, b.created, a.key, b.key) })
	}
	v.mesh.sidecars[key.Namespace] = sidecars
}

// HidingSidecar returns the Sidecar whose egress hosts leave a service out for a client, if there is one. A
// VirtualService that the Sidecar imports can still bring the service in.
func (v *View) HidingSidecar(host string, service *Service, client Client) (Key, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	s := v.sidecarOf(client)
	if s == nil || len(s.egress) == 0 {
		return Key{}, false
	}
	imported := slices.ContainsFunc(s.egress, func(hosts []string) bool {
		return imports(hosts, client.Namespace, Host{Name: host, Namespace: service.Namespace})
	})
	return s.key, !imported
}

// sidecarOf returns the oldest that selects the client, else its namespace's default, else the root namespace's.
func (v *View) sidecarOf(client Client) *sidecarScope {
	revision := v.revision()
	oldest := func(namespace string, hasSelector bool) *sidecarScope {
		for _, s := range v.mesh.sidecars[namespace] {
			applies := s.hasSelector == hasSelector && locality.Selects(s.selector, client.Labels)
			if applies && inRevision(s.revision, revision) && v.discovered(namespace) {
				return s
			}
		}
		return nil
	}
	return cmp.Or(oldest(client.Namespace, true), oldest(client.Namespace, false), oldest(v.mesh.rootNamespace, false))
}

// imports reports whether one listener's hosts take in a service. A leading "~" excludes.
func imports(hosts []string, clientNamespace string, service Host) bool {
	imported := false
	for _, entry := range hosts {
		scope, pattern, _ := strings.Cut(entry, "/")
		namespace, excludes := strings.CutPrefix(scope, "~")
		if namespace == "." {
			namespace = clientNamespace
		}
		inScope := namespace == service.Namespace || namespace == "*" || namespace == ""
		if !inScope || !covers(pattern, service.Name) {
			continue
		}
		if excludes {
			return false
		}
		imported = true
	}
	return imported
}
