package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// entry is a ServiceEntry.
type entry struct {
	key          Key
	created      string
	metadata     Metadata
	hosts        []string
	exportTo     []string
	resolution   Resolution
	distribution locality.TrafficDistribution
	ports        []uint32
	portNames    []string
	// selector is nil unless the entry has a workloadSelector.
	selector  map[string]string
	endpoints []locality.Endpoints
	cached
}

func (v *View) putEntry(key Key, object []byte) error {
	var in jsonread.Reader
	e := &entry{key: key, resolution: Headless}
	in.Object(gjson.ParseBytes(object), func(key string, field gjson.Result) {
		switch key {
		case "metadata":
			annotations := in.StringMap(field.Get("annotations"))
			e.metadata = newMetadata(types.UID(field.Get("uid").Str), in.StringMap(field.Get("labels")), annotations)
			e.created = field.Get("creationTimestamp").Str
			e.distribution = parseDistribution(annotations[distributionAnnotation])
		case "spec":
			in.Object(field, func(key string, field gjson.Result) { e.readField(&in, key, field) })
		}
	})
	if err := in.Err(); err != nil {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.setEntry(key, e)
	return nil
}

func (e *entry) readField(in *jsonread.Reader, key string, field gjson.Result) {
	switch key {
	case "hosts":
		e.hosts = slices.Compact(slices.Sorted(slices.Values(in.Strings(field))))
	case "exportTo":
		e.exportTo = in.Strings(field)
	case "resolution":
		if resolution := in.String(field); resolution == "STATIC" {
			e.resolution = Static
		} else if strings.Contains(resolution, "DNS") {
			e.resolution = DNS
		}
	case "ports":
		in.List(field, func(_ int, port gjson.Result) {
			e.ports = append(e.ports, uint32(max(0, in.Int(port.Get("number")))))
			e.portNames = append(e.portNames, port.Get("name").Str)
		})
	case "workloadSelector":
		e.selector = in.StringMap(field.Get("labels"))
	case "endpoints":
		in.List(field, func(_ int, item gjson.Result) { e.endpoints = append(e.endpoints, readWorkload(in, item, nil)) })
	}
}

// readWorkload reads a WorkloadEntry's spec, which is also the form of an entry's endpoints.
func readWorkload(in *jsonread.Reader, spec gjson.Result, metadataLabels map[string]string) locality.Endpoints {
	workload := locality.Endpoints{Ready: 1, Labels: map[string]string{}}
	in.Object(spec, func(key string, field gjson.Result) {
		switch key {
		case "locality":
			workload.Locality = locality.Parse(in.String(field))
		case "weight":
			workload.Weight = in.Int(field)
		case "labels":
			maps.Copy(workload.Labels, in.StringMap(field))
		}
	})
	maps.Copy(workload.Labels, metadataLabels)
	if workload.Locality == (locality.Locality{}) {
		workload.Locality, _ = locality.Override(workload.Labels)
	}
	return workload
}

func (v *View) setEntry(key Key, next *entry) {
	ns := v.in(key.Namespace)
	if previous := ns.entries[key.Name]; previous != nil {
		delete(ns.entries, key.Name)
		delete(v.splitDNS, previous)
		ns.declare(previous.endpoints, -1)
		for _, host := range previous.hosts {
			v.entries[host] = slices.DeleteFunc(v.entries[host], func(e *entry) bool { return e == previous })
			if len(v.entries[host]) == 0 {
				delete(v.entries, host)
			}
		}
		v.expireEntry(previous)
	}
	if next == nil {
		return
	}
	ns.entries[key.Name] = next
	ns.declare(next.endpoints, 1)
	elsewhere := func(e locality.Endpoints) bool { return e.Locality != next.endpoints[0].Locality }
	if next.resolution == DNS && slices.ContainsFunc(next.endpoints, elsewhere) {
		v.splitDNS[next] = true
	}
	for _, host := range next.hosts {
		v.entries[host] = append(v.entries[host], next)
		slices.SortFunc(v.entries[host], func(a, b *entry) int { return byAge(a.created, b.created, a.key, b.key) })
	}
	v.expireEntry(next)
}

func (ns *namespace) declare(endpoints []locality.Endpoints, sign int) {
	for i := range endpoints {
		adjust(ns.declared, endpoints[i].Locality, sign)
	}
}

func (v *View) expireEntry(e *entry) {
	e.resolved = nil
	for _, host := range e.hosts {
		if s := v.kubernetesService(host); s != nil {
			s.resolved = nil
		}
		v.notify(host)
	}
}

func (v *View) expireSelectingEntries(ns *namespace, workloadLabels map[string]string) {
	for _, e := range ns.entries {
		if e.selector != nil && (locality.HasPodKey(e.selector) || locality.Selects(e.selector, workloadLabels)) {
			v.expireEntry(e)
		}
	}
}

// reads reports whether the view's istiod reads an entry, which may be another revision's.
func (v *View) reads(e *entry) bool {
	return inRevision(e.metadata.Labels[destinationrule.RevisionLabel], v.revision())
}

func (v *View) entryService(e *entry) *Service {
	return e.get(v.epoch, func() *Service { return v.resolveEntry(e) })
}

func (v *View) resolveEntry(e *entry) *Service {
	ns := v.peek(e.key.Namespace)
	endpoints := e.endpoints
	if e.selector != nil {
		endpoints = v.selectWorkloads(ns, e.selector)
		for _, group := range v.selectPods(ns, e.selector) {
			// Unlike a Service, an entry gets no unready pods from istiod.
			group.Unready = 0
			group.Pods = slices.DeleteFunc(slices.Clone(group.Pods), func(pod locality.Pod) bool { return !pod.Ready })
			if group.Ready > 0 {
				endpoints = append(endpoints, group)
			}
		}
	}
	resolved := &Service{
		Key: e.key, Kind: ServiceEntries, Resolution: e.resolution, Ports: e.ports,
		Metadata: e.metadata, Selector: e.selector,
		Distribution: cmp.Or(e.distribution, ns.distribution),
		all:          newEndpointSet(endpoints),
	}
	ns.setDataplane(resolved)
	return resolved
}
