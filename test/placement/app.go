package placement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

// BadImage is the image of a pod that never becomes ready.
const BadImage = "example.com/app:bad"

// App is a workload on a pool's nodes, in the pool's namespace.
type App struct {
	*Site
	Pool, Name string
	// Kind is Deployment unless it is set. Spread is the label's value.
	Kind, Spread string
	Image        string
	Replicas     int
	// Metadata, Spec and PodSpec are further fields, each ending in a comma.
	Metadata, Spec, PodSpec string
}

// Manifest returns the workload as YAML.
func (a *App) Manifest() string {
	labels := "{}"
	if a.Spread != "" {
		labels = "{zonewarden.io/spread: " + a.Spread + "}"
	}
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %[1]s
metadata: {%[2]s name: %[3]s, namespace: %[4]s, labels: %[5]s}
spec: {%[6]s replicas: %[7]d, selector: {matchLabels: {app: %[3]s}}, template: {
  metadata: {labels: {app: %[3]s}},
  spec: {%[8]s nodeSelector: {pool: %[4]s},
    containers: [{name: app, image: %[9]q, resources: {requests: {cpu: 10m, memory: 32Mi}}}]}}}
`, cmp.Or(a.Kind, "Deployment"), a.Metadata, a.Name, a.Pool, labels, a.Spec, a.Replicas, a.PodSpec, a.image())
}

func (a *App) image() string {
	return cmp.Or(a.Image, "example.com/app:1")
}

// Deploy applies the workload, and returns its pods' zones once all are ready.
func (a *App) Deploy(ctx context.Context) (Zones, error) {
	if _, err := a.Apply(ctx, a.Manifest()); err != nil {
		return nil, err
	}
	return a.Settle(ctx)
}

// Scale scales as an autoscaler does, and returns the pods' zones once all are ready.
func (a *App) Scale(ctx context.Context, replicas int) (Zones, error) {
	a.Replicas = replicas
	name := metav1.ObjectMeta{Namespace: a.Pool, Name: a.Name}
	var object client.Object = &appsv1.Deployment{ObjectMeta: name}
	if a.Kind == "StatefulSet" {
		object = &appsv1.StatefulSet{ObjectMeta: name}
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
	if err := a.Client.SubResource("scale").Patch(ctx, object, patch, client.WithSubResourceBody(&autoscalingv1.Scale{})); err != nil {
		return nil, err
	}
	return a.Settle(ctx)
}

// Pods returns those that are not terminating.
func (a *App) Pods(ctx context.Context) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := a.Client.List(ctx, &pods, client.InNamespace(a.Pool), client.MatchingLabels{"app": a.Name})
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }), err
}

// Settle waits for the wanted number of running pods with the wanted image, and returns their zones.
func (a *App) Settle(ctx context.Context) (zones Zones, err error) {
	err = controlplane.Eventually(ctx, func() error {
		pods, err := a.Pods(ctx)
		if err != nil || len(pods) != a.Replicas {
			return errors.Join(err, fmt.Errorf("%s has %d pods, want %d", a.Name, len(pods), a.Replicas))
		}
		zones = Zones{}
		for _, pod := range pods {
			if pod.Status.Phase != corev1.PodRunning || pod.Spec.Containers[0].Image != a.image() {
				return fmt.Errorf("pod %s is %s, with %s", pod.Name, pod.Status.Phase, pod.Spec.Containers[0].Image)
			}
			zones[a.ZoneOf(&pod)]++
		}
		return nil
	})
	return zones, err
}

// ZoneOf returns the zone of a pod's node.
func (s *Site) ZoneOf(pod *corev1.Pod) string {
	zone, _ := s.zones.Load(pod.Spec.NodeName)
	name, _ := zone.(string)
	return name
}

// Drain drains a node with kubectl, and returns the pods' zones once they have been replaced.
func (a *App) Drain(ctx context.Context, node string) (Zones, error) {
	if err := a.Cordon(ctx, node, true); err != nil {
		return nil, err
	}
	if _, err := a.Kubectl(ctx, "drain", node, "--pod-selector", "app="+a.Name); err != nil {
		return nil, err
	}
	return a.Settle(ctx)
}
