package spread

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/cluster/workload"
)

const (
	// A controller acts on the same watch events as the view, and may be the quicker. A review that
	// shows the view to be behind gives it catchUp, and looks every catchUpStep.
	catchUp     = 250 * time.Millisecond
	catchUpStep = 2 * time.Millisecond
	// reservationTimeout frees the slot of a pod that a later webhook or a quota refused.
	reservationTimeout = 10 * time.Second
	// maxStale is how long pods are steered by a view that has lost a watch. The API server ends the watch
	// of a reader that falls behind, as in a burst, and reservations cover the gap until it is open again.
	maxStale = reservationTimeout / 2
)

// Placer chooses a zone for each new pod, and ranks running ones. It is safe for concurrent use.
type Placer struct {
	View *cluster.View
	// Policy returns the policy of a namespace.
	Policy func(namespace string, labels cluster.Namespace) Policy
	// Rates is nil without Prometheus. asked is false until a query for the host has ended.
	Rates func(host string, now time.Time) (rates demand.ByLocality, asked bool)
	// Unbound reports whether a PersistentVolumeClaim is known to have no volume yet.
	Unbound func(ctx context.Context, claim cluster.Key) bool
	// Leading is set on the one replica that takes the first free slot, and not the last.
	Leading atomic.Bool

	// reserving makes reading an owner's slots and reserving one a single step.
	reserving sync.Mutex
	demands   demandCache
	// staleSince is when a review first found the view stale, or nil if the last found it fresh.
	staleSince atomic.Pointer[time.Time]
}

func (p *Placer) policy(namespace string) Policy {
	labels, _ := p.View.Namespace(namespace)
	return p.Policy(namespace, labels)
}

// Placement is what a new pod should end up with.
type Placement struct {
	Constraints []workload.Constraint
	// Slot has no zone if the pod is not steered. Otherwise the pod prefers that value of ZoneKey.
	Slot    cluster.Slot
	ZoneKey string
	// SetsCost is set if the pod also gets the slot's deletion cost.
	SetsCost bool
}

// Place decides on a new pod. A dry run reserves nothing.
func (p *Placer) Place(ctx context.Context, namespace string, pod *workload.Pod, dryRun bool) Placement {
	untouched := Placement{Constraints: pod.Constraints}
	key := cluster.OwnerKey{Kind: cluster.Kind(pod.OwnerKind), Key: cluster.Key{Namespace: namespace, Name: pod.OwnerName}}
	if pod.OwnerName == "" || pod.Annotated(cluster.SlotAnnotation) || p.outOfTouch(time.Now()) {
		return untouched
	}
	replicas, known := p.awaitRoom(ctx, key)
	if !known {
		return untouched
	}
	policy := p.policy(namespace)
	plan := policy.plan(&replicas)
	if !policy.mayChange(pod, plan) {
		return untouched
	}
	if key.Kind == cluster.StatefulSets && !p.allUnbound(ctx, namespace, pod.Claims()) {
		return untouched
	}
	zones, unlabelled := policy.zones(pod.NodeFilter())
	if unlabelled != "" {
		// Any constraints are ours, from before such nodes came.
		return Placement{}
	}
	// A volume may yet be bound in a zone that a hard constraint forbids.
	if plan.mode == Strict && plan.template.Kind != workload.Deployment && !pod.MountsClaim() {
		return Placement{Constraints: podConstraints(policy.injections(Strict, zones.Karpenter), plan.template)}
	}
	if len(zones.Usable) < 2 || pod.PrefersNodes() {
		if zones.Karpenter {
			return Placement{}
		}
		return untouched
	}
	strides, _ := p.strides(&replicas, plan)
	slot, target := p.slotFor(&replicas, pod.Name, zones.Usable, strides, dryRun)
	injections := policy.steeredInjections(zones, slot.Zone, target, strides != nil)
	return Placement{
		Constraints: podConstraints(injections, plan.template),
		Slot:        slot,
		ZoneKey:     policy.Config.ZoneKey,
		SetsCost:    plan.ranks && !hasForeignCost(&replicas) && !pod.Annotated(corev1.PodDeletionCost),
	}
}

func (p *Placer) outOfTouch(now time.Time) bool {
	if !p.View.Stale() {
		p.staleSince.Store(nil)
		return false
	}
	p.staleSince.CompareAndSwap(nil, new(now))
	since := p.staleSince.Load()
	return since != nil && now.Sub(*since) > maxStale
}

// mayChange looks at the pod too, as an earlier webhook may have given it more than its template has.
func (p Policy) mayChange(pod *workload.Pod, plan plan) bool {
	return plan.ours && !plan.hard && !p.placesItself(&pod.PodSpec) &&
		workload.SameConstraints(pod.Constraints, plan.template.Constraints)
}

// awaitRoom waits for the view to show why the owner makes a pod: the owner itself, its new number
// of replicas, or the pod that went.
func (p *Placer) awaitRoom(ctx context.Context, key cluster.OwnerKey) (cluster.Replicas, bool) {
	deadline := time.Now().Add(catchUp)
	for {
		replicas, room, known := p.View.Owner(key)
		if room > 0 || time.Now().After(deadline) || ctx.Err() != nil {
			return replicas, known
		}
		time.Sleep(catchUpStep)
	}
}

func (p *Placer) allUnbound(ctx context.Context, namespace string, claims []string) bool {
	return !slices.ContainsFunc(claims, func(name string) bool {
		return !p.Unbound(ctx, cluster.Key{Namespace: namespace, Name: strings.Clone(name)})
	})
}

// slotFor returns a pod's slot, and how many pods its zone is to have. It fills in the owner's pods.
func (p *Placer) slotFor(
	replicas *cluster.Replicas, name string, nodes map[string]int, strides map[string]int32, dryRun bool,
) (slot cluster.Slot, target int) {
	p.reserving.Lock()
	defer p.reserving.Unlock()
	if latest, known := p.View.Replicas(replicas.Key); known {
		*replicas = latest
	}
	if replicas.Key.Kind == cluster.StatefulSets {
		return ordinalSlot(replicas, name, nodes, strides)
	}
	l := newLadder(replicas.Key.Name, nodes, strides)
	// If reservations take all the room, some are for pods that were refused, so the oldest is used again.
	if room := replicas.Replicas - len(replicas.Pods); room > 0 && len(replicas.Reserved) >= room {
		replicas.Reserved = replicas.Reserved[len(replicas.Reserved)-room+1:]
	}
	held := heldSlots(replicas)
	targets := l.grow(l.count(held), min(max(1, replicas.Replicas-len(held)), maxBurst))
	slot, last := l.free(held, targets)
	if !p.Leading.Load() {
		slot = last
	}
	if !dryRun {
		p.View.Reserve(replicas.Key, slot, reservationTimeout)
	}
	return slot, targets[slices.Index(l.zones, slot.Zone)]
}

// maxBurst bounds the work of one review, whatever number of replicas is asked for.
const maxBurst = 2000

// ordinalSlot goes by the ordinal that ends a StatefulSet's pod's name, since that is the order in
// which it scales down. Only if older pods have filled that zone does it take the emptiest.
func ordinalSlot(
	replicas *cluster.Replicas, name string, nodes map[string]int, strides map[string]int32,
) (slot cluster.Slot, target int) {
	// The order of the zones must not change as nodes come and go.
	tickets := make(map[string]int, len(nodes))
	for zone := range nodes {
		tickets[zone] = 1
	}
	l := newLadder(replicas.Key.Name, tickets, strides)
	ordinal, _ := strconv.Atoi(name[strings.LastIndexByte(name, '-')+1:])
	none := make([]int, len(l.zones))
	targets := l.grow(none, min(replicas.Replicas, maxBurst))
	counts := l.count(heldSlots(replicas))
	zone := l.next(l.grow(none, ordinal%maxBurst))
	if counts[zone] >= targets[zone] {
		zone = l.next(counts)
	}
	return cluster.Slot{Zone: l.zones[zone], Cost: l.cost(l.zones[zone], counts[zone])}, targets[zone]
}

// steeredInjections returns constraints that do not outweigh the pod's preference for a zone. The
// scheduler scores a host by its pods times log(nodes+2), plus the skew, as a share of the worst
// score. So where a zone has fewer nodes than pods, a wider skew keeps its hosts in order among
// themselves, but not far behind those of other zones.
func (p Policy) steeredInjections(zones *cluster.Domains, zone string, target int, uneven bool) []injection {
	injections := p.injections(Soft, zones.Karpenter)
	if len(injections) == 0 {
		return nil
	}
	nodes := 0
	for _, count := range zones.Usable {
		nodes += count
	}
	crowding := float64(max(0, target-1)/zones.Usable[zone]) * math.Log(float64(nodes+2))
	// At three times the crowding, spread takes back a quarter of the preference at most.
	injections[1].maxSkew = strconv.Itoa(int(min(float64(p.Config.HostMaxSkew)+3*crowding, math.MaxInt32)))
	if uneven {
		return injections[1:]
	}
	return injections
}

// podConstraints needs no matchLabelKeys: a ReplicaSet's selector names its revision, and a
// StatefulSet replaces its pods in place.
func podConstraints(injections []injection, template *workload.Workload) []workload.Constraint {
	constraints := make([]workload.Constraint, len(injections))
	for i, in := range injections {
		constraints[i] = in.selecting(template.Selector.Raw, "")
	}
	return constraints
}
