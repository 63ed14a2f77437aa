// Package cluster keeps one compact view of a cluster as Istio sees it. Watches, a single
// listing and files all fill it in the same way, and every feature reads from it.
package cluster

import (
	"cmp"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Key names a namespaced object.
type Key = types.NamespacedName

// Options describe the mesh that the view is of. The zero value is a stock one.
type Options struct {
	// IstioNamespace holds the mesh's ConfigMap, and is its root namespace unless that says otherwise.
	IstioNamespace string
	MeshConfigMap  string
	ClusterDomain  string
	// IstioVersion, such as "1.30", is taken from the cluster if it is empty.
	IstioVersion string
	// MultiCluster says whether the mesh spans clusters. Nil leaves that to be detected.
	MultiCluster *bool
	// SpreadZoneKey is the node label that spread constraints use.
	SpreadZoneKey string
}

// View is safe for concurrent use. What its methods return is never changed afterwards, and
// must not be changed by the caller.
type View struct {
	options       Options
	serviceSuffix string
	stale         atomic.Bool

	mu          sync.Mutex
	listed      map[listing]bool
	subscribers map[*subscriber]bool

	installation Installation
	mesh         mesh
	nodes        nodeIndex
	gateways     gatewayIndex
	replicas     replicaIndex
	namespaces   map[string]*namespace
	// groupsByLabel indexes the groups of pods of every namespace.
	groupsByLabel map[label][]*podGroup
	// counted holds answers about ready pods, as of countedEpoch. It is nil after a change.
	counted      map[podQuery]PodCounts
	countedEpoch int
	// entries indexes ServiceEntries by each of their hosts.
	entries map[string][]*entry
	// splitDNS holds the DNS entries that span localities.
	splitDNS map[*entry]bool
	rules    map[Key]*destinationrule.Rule
	// rulesByHost lists one namespace's rules for one host in Istio's order.
	rulesByHost map[Key][]*destinationrule.Rule
	// managed lists every rule by host, since a label elsewhere can make any of them the balancer's.
	managed map[string][]*destinationrule.Rule
	// epoch grows with every change that may touch any service, and so expires all resolved ones.
	epoch int
}

// namespace holds what one namespace contains.
type namespace struct {
	Namespace
	exists       bool
	labels       map[string]string
	distribution locality.TrafficDistribution
	// controlPlaneClusters, on Istio's namespace, names the clusters whose istiod manages this one.
	controlPlaneClusters string
	services             map[string]*service
	// sliceOwners maps each EndpointSlice to its Service.
	sliceOwners map[string]string
	pods        map[string]pod
	podGroups   map[string]*podGroup
	// backers maps each pod to the Services whose slices name it.
	backers   map[string][]*service
	entries   map[string]*entry
	workloads map[string]*locality.Endpoints
	// declared counts the localities that pods' labels and entries name.
	declared map[locality.Locality]int
}

// New returns an empty view.
func New(options Options) *View {
	options.IstioNamespace = cmp.Or(options.IstioNamespace, "istio-system")
	options.MeshConfigMap = cmp.Or(options.MeshConfigMap, "istio")
	options.ClusterDomain = cmp.Or(options.ClusterDomain, "cluster.local")
	options.SpreadZoneKey = cmp.Or(options.SpreadZoneKey, locality.ZoneLabel)
	return &View{
		options:       options,
		serviceSuffix: ".svc." + options.ClusterDomain,
		listed:        map[listing]bool{},
		subscribers:   map[*subscriber]bool{},
		mesh:          mesh{rootNamespace: options.IstioNamespace},
		nodes:         newNodeIndex(),
		gateways:      newGatewayIndex(),
		replicas:      newReplicaIndex(),
		namespaces:    map[string]*namespace{},
		groupsByLabel: map[label][]*podGroup{},
		entries:       map[string][]*entry{},
		splitDNS:      map[*entry]bool{},
		rules:         map[Key]*destinationrule.Rule{},
		managed:       map[string][]*destinationrule.Rule{},
		rulesByHost:   map[Key][]*destinationrule.Rule{},
	}
}

// MeshConfigMap names the ConfigMap that holds the mesh's configuration.
func (v *View) MeshConfigMap() Key {
	return Key{Namespace: v.options.IstioNamespace, Name: v.options.MeshConfigMap}
}

// SetStale records whether the view has stopped following the cluster.
func (v *View) SetStale(stale bool) {
	if v.stale.Swap(stale) && !stale {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.notify(AnyHost)
	}
}

// Stale reports whether the view may be behind the cluster.
func (v *View) Stale() bool {
	return v.stale.Load()
}

type listing struct {
	kind      Kind
	namespace string
}

// SetListed records that the view holds every object of a kind in a namespace, or in all of
// them if namespace is empty. Only then does a missing object mean that there is none.
func (v *View) SetListed(kind Kind, namespace string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.listed[listing{kind, namespace}] = true
}

func (v *View) isListed(kind Kind, namespace string) bool {
	return v.listed[listing{kind: kind}] || v.listed[listing{kind, namespace}]
}

// in returns a namespace for writing.
func (v *View) in(name string) *namespace {
	ns := v.namespaces[name]
	if ns == nil {
		ns = &namespace{
			services:    map[string]*service{},
			sliceOwners: map[string]string{},
			pods:        map[string]pod{},
			podGroups:   map[string]*podGroup{},
			backers:     map[string][]*service{},
			entries:     map[string]*entry{},
			workloads:   map[string]*locality.Endpoints{},
			declared:    map[locality.Locality]int{},
		}
		v.namespaces[name] = ns
	}
	return ns
}

var emptyNamespace namespace

// peek returns a namespace for reading.
func (v *View) peek(name string) *namespace {
	return cmp.Or(v.namespaces[name], &emptyNamespace)
}

// forgetIfEmpty keeps short-lived namespaces from piling up.
func (v *View) forgetIfEmpty(name string) {
	if ns := v.peek(name); !ns.exists && len(ns.services)+len(ns.pods)+len(ns.entries)+len(ns.workloads) == 0 {
		delete(v.namespaces, name)
	}
}

func (v *View) changedEverywhere() {
	v.epoch++
	v.notify(AnyHost)
}

// adjust adds to a count, and forgets it at zero.
func adjust[K comparable](counts map[K]int, key K, by int) {
	counts[key] += by
	if counts[key] == 0 {
		delete(counts, key)
	}
}
