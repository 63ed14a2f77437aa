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

// covers reports whether a host or wildcard stands for a host.
func covers(pattern, host string) bool {
	suffix, isWildcard := strings.CutPrefix(pattern, "*")
	return host == pattern || isWildcard && strings.HasSuffix(host, suffix)
}

// Service returns what a full host name means to callers in a namespace, or nil. It never
// returns one that Istio does not export to them.
func (v *View) Service(host, client string) *Service {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.service(host, client)
}

// service prefers an entry in the caller's own namespace, then a Kubernetes Service, then the oldest entry.
func (v *View) service(host, client string) *Service {
	entries := slices.DeleteFunc(slices.Clone(v.entries[host]), func(e *entry) bool { return !v.showsEntry(e, client) })
	own := slices.IndexFunc(entries, func(e *entry) bool { return e.key.Namespace == client })
	s := v.kubernetesService(host)
	if s != nil && v.visible(s.exportTo, s.key.Namespace, client) && (own < 0 || s.key.Namespace == client) {
		return s.get(v.epoch, func() *Service { return v.resolveService(s) })
	}
	if len(entries) == 0 {
		return nil
	}
	first := entries[max(0, own)]
	pooled := *v.entryService(first)
	for _, e := range entries {
		// Entries of one namespace pool their endpoints.
		if e != first && e.key.Namespace == first.key.Namespace {
			pooled.all = newEndpointSet(slices.Concat(pooled.all.groups, v.entryService(e).all.groups))
		}
	}
	return &pooled
}

func (v *View) kubernetesService(host string) *service {
	key, isService := v.serviceKey(host)
	if s := v.peek(key.Namespace).services[key.Name]; isService && s != nil && s.exists {
		return s
	}
	return nil
}

func (v *View) showsEntry(e *entry, client string) bool {
	return v.reads(e) && v.visible(e.exportTo, e.key.Namespace, client)
}

// Elsewhere returns the full name of a Service that has the name of a missing one, in another namespace and visible
// to the client. It returns the first by namespace, or "".
func (v *View) Elsewhere(host, client string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	key, isService := v.serviceKey(host)
	if !isService {
		return ""
	}
	first := ""
	for name, ns := range v.namespaces {
		s := ns.services[key.Name]
		if s != nil && s.exists && name != key.Namespace && v.visible(s.exportTo, name, client) {
			first = min(cmp.Or(first, s.host), s.host)
		}
	}
	return first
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
		return v.isListed(Services, key.Namespace) && v.discovered(key.Namespace)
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
	if v.service(full, client) != nil || saysSvc || key.Namespace == client {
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
	for e := range v.splitDNS {
		for _, host := range e.hosts {
			if covers(ruleHost, host) && (first == "" || host < first) && v.showsEntry(e, client) {
				first = host
			}
		}
	}
	return first
}
