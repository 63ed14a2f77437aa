package cluster

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Expand returns a rule's host as Istio reads it: only a name with no dot is made longer.
func (v *View) Expand(host, namespace string) string {
	// A colon is in no name, but in an IPv6 address.
	if host == "" || host == "*" || strings.ContainsAny(host, ".:") {
		return host
	}
	return host + "." + namespace + v.serviceSuffix
}

// serviceKey splits the full name of a Kubernetes Service.
func (v *View) serviceKey(host string) (Key, bool) {
	short, isService := strings.CutSuffix(host, v.serviceSuffix)
	name, namespace, _ := strings.Cut(short, ".")
	return Key{Namespace: namespace, Name: name}, isService && namespace != "" && !strings.Contains(namespace, ".")
}

// ruleHosts yields a host and then each wildcard that covers it, longest first. A wildcard may
// stand for part of a label, as in "*-canary.example.com".
func ruleHosts(host string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !yield(host) {
			return
		}
		for from := range len(host) + 1 {
			if !yield("*" + host[from:]) {
				return
			}
		}
	}
}

// Service returns what a full host name means to callers in a namespace, or nil. It never
// returns one that Istio does not export to them.
func (v *View) Service(host, client string) *Service {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.service(host, client)
}

func (v *View) service(host, client string) *Service {
	if key, isService := v.serviceKey(host); isService {
		s := v.peek(key.Namespace).services[key.Name]
		if s != nil && s.exists && v.mesh.exported(s.exportTo, key.Namespace, client) {
			return s.get(v.epoch, func() *Service { return v.resolveService(s) })
		}
	}
	// The caller's own namespace comes first, then the oldest. Entries of one namespace pool
	// their endpoints.
	var chosen []*Service
	for _, e := range v.entries[host] {
		if !v.mesh.exported(e.exportTo, e.key.Namespace, client) {
			continue
		}
		if len(chosen) > 0 && chosen[0].Namespace != e.key.Namespace {
			if e.key.Namespace != client {
				continue
			}
			chosen = nil
		}
		chosen = append(chosen, e.get(v.epoch, func() *Service { return v.resolveEntry(e) }))
	}
	if len(chosen) == 0 {
		return nil
	}
	pooled := *chosen[0]
	for _, other := range chosen[1:] {
		pooled.all = newEndpointSet(slices.Concat(pooled.all.groups, other.all.groups))
	}
	return &pooled
}

// Host is the full name of a service, with the namespace that declares it.
type Host struct {
	Name, Namespace string
}

// Hosts lists every Service and each host of every ServiceEntry, in order.
func (v *View) Hosts() []Host {
	v.mu.Lock()
	defer v.mu.Unlock()
	var hosts []Host
	for name, ns := range v.namespaces {
		for _, s := range ns.services {
			if s.exists {
				hosts = append(hosts, Host{s.host, name})
			}
		}
		for _, e := range ns.entries {
			for _, host := range e.hosts {
				hosts = append(hosts, Host{host, name})
			}
		}
	}
	slices.SortFunc(hosts, func(a, b Host) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Namespace, b.Namespace))
	})
	return slices.Compact(hosts)
}

// Absent reports whether the view is complete enough to say that a host which Service does not
// find is not there.
func (v *View) Absent(host, client string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for wildcard := range ruleHosts(host) {
		if v.service(wildcard, client) != nil {
			return false
		}
	}
	if key, isService := v.serviceKey(host); isService {
		return v.isListed(Services, key.Namespace)
	}
	return v.isListed(ServiceEntries, "")
}

// LongForm returns the full name of the Service that a host such as "reviews.prod" is short
// for in DNS, though not in Istio. It returns "" if the host does not look like one.
func (v *View) LongForm(host, client string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	short, saysSvc := strings.CutSuffix(host, ".svc")
	full := short + v.serviceSuffix
	key, isService := v.serviceKey(full)
	if !isService {
		return ""
	}
	// A rule may be applied before its Service, so its own namespace in that place is enough.
	if v.service(full, client) != nil || v.isListed(Services, client) && (saysSvc || key.Namespace == client) {
		return full
	}
	return ""
}

// SplitDNSHost returns a host that matches a rule's, and whose DNS ServiceEntry has endpoints
// in several localities. It returns "" if there is none.
func (v *View) SplitDNSHost(ruleHost, client string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	first := ""
	suffix, wildcard := strings.CutPrefix(ruleHost, "*")
	for e := range v.splitDNS {
		for _, host := range e.hosts {
			matches := host == ruleHost || wildcard && strings.HasSuffix(host, suffix)
			if matches && (first == "" || host < first) && v.mesh.exported(e.exportTo, e.key.Namespace, client) {
				first = host
			}
		}
	}
	return first
}
