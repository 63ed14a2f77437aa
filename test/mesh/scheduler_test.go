package mesh

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

const (
	replicas = 12
	// pending stands in for the zone of a pod that the scheduler has found no node for.
	pending = "Pending"
)

func TestSpreadWithTheRealScheduler(t *testing.T) {
	t.Parallel()
	m := startCluster(t, controlplane.Options{Scheduler: true, Controllers: true}, inThreeZones(6, 3, 1))
	m.install(t, values(""))

	t.Run("strict makes zones even, before and after a rollout", func(t *testing.T) {
		for _, version := range []string{"v1", "v2"} {
			if got := m.rollOut(t, "even", "strict", version); !maps.Equal(got, inThreeZones(4, 4, 4)) {
				t.Errorf("%s has pods %v, want 4 in each zone", version, got)
			}
		}
	})
	t.Run("without constraints they are uneven", func(t *testing.T) {
		got := m.rollOut(t, "uneven", "disabled", "v1")
		if t.Log(got); got["eu/c"] >= 4 {
			t.Errorf("pods are %v, so this layout does not need constraints", got)
		}
	})

	m.apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: filler, namespace: %s},
		spec: {nodeName: %s, containers: [{name: app, image: example.com/app, resources: {requests: {cpu: 4}}}]}}`, namespace, controlplane.NodeName("eu/c", 0)))
	t.Run("soft leaves none pending when a zone is full", func(t *testing.T) {
		got := m.rollOut(t, "soft", "soft", "v1")
		if t.Log(got); got[pending] > 0 || got["eu/c"] > 0 {
			t.Errorf("pods are %v, want all in the zones that have room", got)
		}
	})
	t.Run("strict does not", func(t *testing.T) {
		got := m.rollOut(t, "stuck", "strict", "v1")
		if t.Log(got); got[pending] == 0 {
			t.Errorf("pods are %v, so the zone is not full", got)
		}
	})
}

// rollOut applies a Deployment, and counts its pods by zone once the scheduler has ruled on each.
func (m *mesh) rollOut(t *testing.T, name, spread, version string) controlplane.Layout {
	t.Helper()
	m.apply(t, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: %[2]s, labels: {zonewarden.io/spread: %[3]s}}
spec:
  replicas: %[5]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s, version: %[4]s}}
    spec: {containers: [{name: app, image: "example.com/app:%[4]s", resources: {requests: {cpu: 100m}}}]}
`, name, namespace, spread, version, replicas))
	var placed controlplane.Layout
	eventually(t, func() error {
		var pods corev1.PodList
		must(t, m.SyncPods(t.Context(), namespace))
		must(t, m.Client.List(t.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels{"app": name}))
		if len(pods.Items) != replicas {
			return fmt.Errorf("%s has %d pods", name, len(pods.Items))
		}
		placed = controlplane.Layout{}
		for _, pod := range pods.Items {
			zone := m.zoneOf(t, &pod)
			if pod.Labels["version"] != version || zone == pending && !slices.ContainsFunc(pod.Status.Conditions, isUnschedulable) {
				return fmt.Errorf("pod %s is on its way", pod.Name)
			}
			placed[zone]++
		}
		return nil
	})
	return placed
}

func isUnschedulable(condition corev1.PodCondition) bool {
	return condition.Reason == corev1.PodReasonUnschedulable
}

func (m *mesh) zoneOf(t *testing.T, pod *corev1.Pod) string {
	t.Helper()
	if pod.Spec.NodeName == "" {
		return pending
	}
	var node corev1.Node
	must(t, m.Client.Get(t.Context(), client.ObjectKey{Name: pod.Spec.NodeName}, &node))
	return locality.OfNode(node.Labels).String()
}
