package webhook

import (
	"context"
	"strconv"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/policies/spread"
)

// podMutator admits every pod as it is if it has no placer.
type podMutator struct{ placer *spread.Placer }

func (m podMutator) mutate(ctx context.Context, request *review) (answer, error) {
	if m.placer == nil || request.operation != create {
		return allowed(), nil
	}
	pod, err := workload.ReadPod(request.object)
	if err != nil {
		return answer{}, err
	}
	placement := m.placer.Place(ctx, request.namespace, pod, gjson.Get(request.body, "request.dryRun").Bool())

	changes := patch(nil).constrain("/spec", pod.Constraints, placement.Constraints)
	if slot := placement.Slot; slot.Zone != "" {
		changes = changes.preferZone(pod, placement.ZoneKey, slot.Zone)
		changes = changes.annotate(pod.HasAnnotations(), cluster.SlotAnnotation, "", slot.String())
		if placement.SetsCost {
			changes = changes.annotate(true, corev1.PodDeletionCost, "", strconv.Itoa(int(slot.Cost)))
		}
	}
	return patched(changes), nil
}

// preferZone puts an empty term before the real one. The scheduler skips it. Karpenter takes a pod's
// heaviest term as a requirement and reads no other, so it launches and keeps no node for our sake.
func (p patch) preferZone(pod *workload.Pod, key, zone string) patch {
	const preferred = "preferredDuringSchedulingIgnoredDuringExecution"
	terms := `[{"weight":100,"preference":{}},{"weight":99,"preference":{"matchExpressions":[{"key":` +
		string(gjson.AppendJSONString(nil, key)) + `,"operator":"In","values":[` +
		string(gjson.AppendJSONString(nil, zone)) + `]}]}}]`
	switch {
	case pod.HasNodeAffinity():
		return p.set("/spec/affinity/nodeAffinity/"+preferred, terms)
	case pod.HasAffinity():
		return p.set("/spec/affinity/nodeAffinity", `{"`+preferred+`":`+terms+"}")
	default:
		return p.set("/spec/affinity", `{"nodeAffinity":{"`+preferred+`":`+terms+"}}")
	}
}
