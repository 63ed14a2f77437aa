package fleet

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Shape sets the size of a pod. A container with variables also has a port, resources and a probe.
type Shape struct {
	Containers, Variables int
}

// Usual is an application beside its sidecar.
var Usual = Shape{Containers: 2, Variables: 8}

func (shape Shape) containers() []corev1.Container {
	containers := make([]corev1.Container, shape.Containers)
	for i := range containers {
		c := &containers[i]
		c.Name, c.Image = fmt.Sprint("app-", i), "example.com/app:1.0.0"
		if shape.Variables == 0 {
			continue
		}
		for v := range shape.Variables {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", v), Value: fmt.Sprintf("https://upstream-%d.example.com/v1", v)})
		}
		c.Ports = []corev1.ContainerPort{{ContainerPort: int32(8080 + i)}}
		c.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("64Mi")}
		c.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/ready", Port: intstr.FromInt(8080 + i)}}}
	}
	return containers
}

// Deployment has no spread constraints.
func (s Service) Deployment(shape Shape) *appsv1.Deployment {
	return &appsv1.Deployment{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}, ObjectMeta: s.meta(),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(3)),
			Selector: &metav1.LabelSelector{MatchLabels: s.selector()},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: s.selector()}, Spec: corev1.PodSpec{Containers: shape.containers()}},
		},
	}
}

// spreadDeployment has a constraint of its own, so no rule objects to it.
func (s Service) spreadDeployment() *appsv1.Deployment {
	deployment := s.Deployment(Usual)
	deployment.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: deployment.Spec.Selector,
	}}
	return deployment
}

// Pods are running and ready.
func (f Fleet) Pods(s Service) []*corev1.Pod {
	containers, now := Usual.containers(), metav1.Now()
	status := corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &now}
	for _, kind := range []corev1.PodConditionType{corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for i, container := range containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, Started: new(true),
			ImageID: fmt.Sprintf("example.com/app@sha256:%064d", i), ContainerID: fmt.Sprintf("containerd://%064d", i),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	var pods []*corev1.Pod
	for _, placed := range f.placements(s) {
		status.PodIP = placed.address
		pods = append(pods, &corev1.Pod{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
			ObjectMeta: s.podMeta(placed),
			Spec:       corev1.PodSpec{NodeName: placed.node, Containers: containers},
			Status:     status,
		})
	}
	return pods
}

// podMeta has the labels that Helm and Istio give a pod. A StatefulSet's pod has two more, which are its alone.
func (s Service) podMeta(placed placement) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: s.Namespace, Name: placed.name, Labels: map[string]string{
		"app": s.Name, "version": placed.version,
		"app.kubernetes.io/name": s.Name, "app.kubernetes.io/instance": s.Name, "app.kubernetes.io/version": "1.0.0",
		"app.kubernetes.io/managed-by": "Helm", "helm.sh/chart": s.Name + "-1.0.0",
		"security.istio.io/tlsMode": "istio", "service.istio.io/canonical-name": s.Name,
	}}
	owner := metav1.OwnerReference{APIVersion: "apps/v1", UID: types.UID(s.Name), Controller: new(true)}
	if s.Stateful {
		owner.Kind, owner.Name = "StatefulSet", s.Name
		meta.Labels[appsv1.ControllerRevisionHashLabelKey] = s.Name + "-5d8c7b9f64"
		meta.Labels[appsv1.StatefulSetPodNameLabel] = placed.name
		meta.Labels[appsv1.PodIndexLabel] = placed.name[strings.LastIndexByte(placed.name, '-')+1:]
	} else {
		owner.Kind, owner.Name = "ReplicaSet", s.Name+"-5d8c7b9f64"
		meta.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "5d8c7b9f64"
	}
	meta.OwnerReferences = []metav1.OwnerReference{owner}
	return meta
}
