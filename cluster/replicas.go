package cluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// replicaIndex groups pods by the ReplicaSet or StatefulSet that owns them.
type replicaIndex struct {
	groups map[OwnerKey]*replicaGroup
	byPod  map[Key]*replicaGroup
	// byWorkload has the groups whose owner is known.
	byWorkload map[WorkloadKey][]*replicaGroup
	// labels holds the spread labels of Deployments and Rollouts.
	labels map[WorkloadKey]string
	// changed may be nil.
	changed func(OwnerKey)
}

type replicaGroup struct {
	key OwnerKey
	// owner is nil until it is seen, and once it wants no pods.
	owner    *Owner
	pods     map[string]replica
	reserved []reservation
}

// reservation holds a slot for a pod that has been admitted, until the watch brings the pod.
type reservation struct {
	slot    Slot
	expires time.Time
}

func newReplicaIndex() replicaIndex {
	return replicaIndex{
		groups:     map[OwnerKey]*replicaGroup{},
		byPod:      map[Key]*replicaGroup{},
		byWorkload: map[WorkloadKey][]*replicaGroup{},
		labels:     map[WorkloadKey]string{},
	}
}

func (index *replicaIndex) group(key OwnerKey) *replicaGroup {
	if index.groups[key] == nil {
		index.groups[key] = &replicaGroup{key: key, pods: map[string]replica{}}
	}
	return index.groups[key]
}

func (index *replicaIndex) groupChanged(group *replicaGroup) {
	if group.owner == nil && len(group.pods) == 0 {
		delete(index.groups, group.key)
	}
	if index.changed != nil {
		index.changed(group.key)
	}
}

func (index *replicaIndex) setOwner(key OwnerKey, next *Owner) {
	if next == nil && index.groups[key] == nil {
		return
	}
	group := index.group(key)
	if previous := group.owner; previous != nil {
		if next != nil && *next == *previous {
			return
		}
		others := slices.DeleteFunc(index.byWorkload[previous.Workload], func(g *replicaGroup) bool { return g == group })
		index.byWorkload[previous.Workload] = others
		if len(others) == 0 {
			delete(index.byWorkload, previous.Workload)
		}
	}
	group.owner = next
	if next != nil {
		index.byWorkload[next.Workload] = append(index.byWorkload[next.Workload], group)
	}
	index.groupChanged(group)
}

func (index *replicaIndex) setLabel(key WorkloadKey, label string) {
	if index.labels[key] == label {
		return
	}
	if label == "" {
		delete(index.labels, key)
	} else {
		index.labels[key] = label
	}
	for _, group := range index.byWorkload[key] {
		index.groupChanged(group)
	}
}

// setPod takes nil for a pod that is gone.
func (index *replicaIndex) setPod(key Key, pod *corev1.Pod) {
	var group *replicaGroup
	if owner, counted := ownerOf(key, pod); counted {
		group = index.group(owner)
	}
	previous := index.byPod[key]
	if previous != nil && previous != group {
		delete(previous.pods, key.Name)
		delete(index.byPod, key)
		index.groupChanged(previous)
	}
	if group == nil {
		return
	}
	next := readReplica(pod)
	if previous != group {
		index.byPod[key] = group
		group.release(next.slot.Value())
	}
	if next != group.pods[key.Name] {
		group.pods[key.Name] = next
		index.groupChanged(group)
	}
}

func ownerOf(key Key, pod *corev1.Pod) (owner OwnerKey, counted bool) {
	if pod == nil || pod.DeletionTimestamp != nil ||
		pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return OwnerKey{}, false
	}
	controller := metav1.GetControllerOfNoCopy(pod)
	if controller == nil || controller.APIVersion != "apps/v1" {
		return OwnerKey{}, false
	}
	owner = OwnerKey{Kind(controller.Kind), Key{Namespace: key.Namespace, Name: controller.Name}}
	return owner, owner.Kind == ReplicaSets || owner.Kind == StatefulSets
}

func (g *replicaGroup) release(slot Slot) {
	g.reserved = slices.DeleteFunc(g.reserved, func(r reservation) bool { return r.slot == slot })
	if len(g.reserved) == 0 {
		g.reserved = nil
	}
}

// Replicas is an owner with its pods, in no order.
type Replicas struct {
	Key OwnerKey
	*Owner
	// SpreadLabel is the value of the workload's own label.
	SpreadLabel string
	Pods        []Replica
	// Reserved lists the slots of pods that are on their way, oldest first.
	Reserved []Slot
}

// Owner is Replicas without Pods and Reserved. room is how many more pods the owner wants than those.
func (v *View) Owner(key OwnerKey) (replicas Replicas, room int, known bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	group := v.replicas.groups[key]
	if group == nil || group.owner == nil {
		return Replicas{}, 0, false
	}
	replicas = v.replicas.head(group)
	return replicas, group.owner.Replicas - len(group.pods) - len(group.reserved), true
}

// head also drops the reservations that have expired.
func (index *replicaIndex) head(group *replicaGroup) Replicas {
	now := time.Now()
	group.reserved = slices.DeleteFunc(group.reserved, func(r reservation) bool { return now.After(r.expires) })
	return Replicas{Key: group.key, Owner: group.owner, SpreadLabel: index.spreadLabel(group.owner)}
}

// Replicas returns false for an owner that is unknown, wants no pods, or belongs to no workload.
func (v *View) Replicas(key OwnerKey) (Replicas, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	group := v.replicas.groups[key]
	if group == nil || group.owner == nil {
		return Replicas{}, false
	}
	replicas := v.replicas.head(group)
	replicas.Pods = make([]Replica, 0, len(group.pods))
	for name, kept := range group.pods {
		slot := kept.slot.Value()
		pod := Replica{
			Name: name, Node: kept.node.Value(), Zone: slot.Zone,
			Cost: kept.cost, CostBy: kept.costBy, SlotCost: slot.Cost, Annotated: kept.annotated,
		}
		if pod.Node != "" {
			pod.Zone = v.nodes.byName[pod.Node].spreadZone
		}
		replicas.Pods = append(replicas.Pods, pod)
	}
	for _, r := range group.reserved {
		replicas.Reserved = append(replicas.Reserved, r.slot)
	}
	return replicas, true
}

// Reserve holds a slot until a new pod that has it is seen, or for the given time.
func (v *View) Reserve(key OwnerKey, slot Slot, timeout time.Duration) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if group := v.replicas.groups[key]; group != nil {
		group.release(slot)
		group.reserved = append(group.reserved, reservation{slot, time.Now().Add(timeout)})
	}
}

// Owners returns every known owner, with its workload's spread label.
func (v *View) Owners() map[OwnerKey]string {
	v.mu.Lock()
	defer v.mu.Unlock()
	owners := make(map[OwnerKey]string, len(v.replicas.groups))
	for key, group := range v.replicas.groups {
		if group.owner != nil {
			owners[key] = v.replicas.spreadLabel(group.owner)
		}
	}
	return owners
}

// OnReplicasChanged sets, or with nil unsets, the one function that hears of each change to an owner
// or its pods. It runs under the view's lock, so it must be quick and must not call the view.
func (v *View) OnReplicasChanged(changed func(OwnerKey)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.replicas.changed = changed
}

// HostsSelecting returns the hosts of the Services that select a pod with the labels, in order.
func (v *View) HostsSelecting(namespace string, podLabels map[string]string) []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	var hosts []string
	for _, s := range v.peek(namespace).services {
		if len(s.selector) > 0 && locality.Selects(s.selector, podLabels) {
			hosts = append(hosts, s.host)
		}
	}
	slices.Sort(hosts)
	return hosts
}
