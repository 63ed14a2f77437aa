package spread

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// plan is what placement does for one owner's pods. The zero value does nothing.
type plan struct {
	mode     Mode
	template *workload.Workload
	// ranks is set if the pods get deletion costs.
	ranks bool
	// ours is set if the workload leaves its pods' zones to us.
	ours bool
	// hard is set if the template has our strict constraint, which needs no steering.
	hard bool
}

func (p Policy) plan(replicas *cluster.Replicas) plan {
	kind := replicas.Workload.Kind
	mode, asked := p.mode(replicas.SpreadLabel)
	optedIn := asked || slices.Contains(modes, Mode(p.NamespaceLabel))
	if mode == Disabled || kind == workload.StatefulSet && !optedIn || p.View.Installation().Released {
		return plan{}
	}
	template := replicas.Template()
	shape := shapeOf(template.Constraints)
	injected := len(shape) > 0 && formatMark(shape) == template.Mark
	if !injected && (kind == workload.Rollout || replicas.MayBePrimary()) {
		injected = len(p.copied(template)) > 0
	}
	ours := (injected || len(template.Constraints) == 0) && !p.placesItself(&template.PodSpec)
	// The pods of a Deployment share their claim, which ties them all to its zone.
	if kind != workload.StatefulSet && !asked && template.MountsClaim() {
		return plan{}
	}
	return plan{
		mode:     mode,
		template: template,
		// A StatefulSet scales down by ordinal, whatever the costs.
		ranks: kind != workload.StatefulSet && (ours || asked),
		ours:  ours,
		hard:  injected && shape[0].whenUnsatisfiable == string(corev1.DoNotSchedule),
	}
}

// placesItself reports whether a pod spec has a say in its own zone, constraints aside.
func (p Policy) placesItself(spec *workload.PodSpec) bool {
	return p.pinned(spec) || spec.ChoosesZones(p.Config.ZoneKey, locality.ZoneLabel, locality.LegacyZoneLabel)
}

// heldSlots returns the slots of an owner's pods, and of those on their way.
func heldSlots(replicas *cluster.Replicas) []cluster.Slot {
	slots := make([]cluster.Slot, 0, len(replicas.Pods)+len(replicas.Reserved))
	for i := range replicas.Pods {
		pod := &replicas.Pods[i]
		slot := cluster.Slot{Zone: pod.Zone, Cost: pod.Cost}
		if pod.CostBy != cluster.OurCost {
			slot.Cost = pod.SlotCost
		}
		slots = append(slots, slot)
	}
	return append(slots, replicas.Reserved...)
}

// hasForeignCost reports whether someone else ranks any of the pods. Our costs beside theirs could
// overrule them, so we then keep none.
func hasForeignCost(replicas *cluster.Replicas) bool {
	return slices.ContainsFunc(replicas.Pods, func(pod cluster.Replica) bool { return pod.CostBy == cluster.ForeignCost })
}
