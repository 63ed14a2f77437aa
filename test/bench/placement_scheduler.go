package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/test/bench/fleet"
	"github.com/zonewarden/zonewarden/test/bench/measure"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

// schedulerCost compares the scheduler's CPU time for pods with only our constraints and for steered ones.
// It schedules one pod at a time, so its throughput is the inverse.
func (b *bench) schedulerCost(ctx context.Context) error {
	s, err := b.startCluster(ctx, controlplane.Options{Scheduler: true})
	if err != nil {
		return err
	}
	s.fleet = fleet.New(size(b, 1000, 100), size(b, 400, 40))
	if err := errors.Join(s.fleet.Load(ctx, s.Cluster), s.AddNamespace(ctx, "burst", nil)); err != nil {
		return err
	}
	if _, err := s.install(ctx, ""); err != nil {
		return err
	}
	const pods = 100
	spent := map[bool][]time.Duration{}
	for round := range 2 * size(b, 4, 2) {
		steered := round%2 == 1
		cpu, err := measure.CPUDuring(s.PID("kube-scheduler"), func() error {
			return s.schedule(ctx, fmt.Sprint("web-", round), pods, steered)
		})
		if err != nil {
			return err
		}
		// The first pair warms the scheduler's caches.
		if round >= 2 {
			spent[steered] = append(spent[steered], cpu/pods)
		}
	}
	median := func(times []time.Duration) time.Duration { return slices.Sorted(slices.Values(times))[len(times)/2] }
	plain, steered := median(spent[false]), median(spent[true])
	ratio := measure.Ratio(plain, steered)
	measure.Table("The scheduler's CPU time for a pod, on "+s.fleet.String(), "Constraints only", "Steered", "Throughput kept", "Target: 70%")
	measure.Row(measure.Time(plain), measure.Time(steered), fmt.Sprintf("%.0f%%", 100*ratio), measure.Verdict(ratio >= 0.7))
	return nil
}

// schedule stands in for the controllers of a new Deployment, and waits until its pods have nodes.
// Only pods that have an owner are steered.
func (s *site) schedule(ctx context.Context, name string, count int32, steered bool) error {
	labels := map[string]string{"app": name, appsv1.DefaultDeploymentUniqueLabelKey: "1"}
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "burst", Name: name},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "example.com/app"}}},
			},
		},
	}
	if err := s.Client.Create(ctx, deployment); err != nil {
		return err
	}
	ownedBy := func(owner metav1.Object, kind string) []metav1.OwnerReference {
		return []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
	}
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "burst", Name: name, Annotations: deployment.Annotations, OwnerReferences: ownedBy(deployment, "Deployment")},
		Spec:       appsv1.ReplicaSetSpec{Replicas: &count, Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: deployment.Spec.Template},
	}
	if err := s.Client.Create(ctx, set); err != nil {
		return err
	}
	for range count {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "burst", GenerateName: name, Labels: labels}, Spec: *set.Spec.Template.Spec.DeepCopy()}
		if steered {
			pod.OwnerReferences = ownedBy(set, "ReplicaSet")
		}
		if err := s.Client.Create(ctx, pod); err != nil {
			return err
		}
		if _, slotted := pod.Annotations[cluster.SlotAnnotation]; slotted != steered || len(pod.Spec.TopologySpreadConstraints) != 2 {
			return fmt.Errorf("pod %s is not as it should be: %v, %v", pod.Name, pod.Annotations, pod.Spec.TopologySpreadConstraints)
		}
	}
	return controlplane.Eventually(ctx, func() error {
		var pending corev1.PodList
		err := s.Client.List(ctx, &pending, client.InNamespace("burst"), client.MatchingFields{"spec.nodeName": ""})
		if err == nil && len(pending.Items) > 0 {
			err = fmt.Errorf("%d pods have no node", len(pending.Items))
		}
		return err
	})
}
