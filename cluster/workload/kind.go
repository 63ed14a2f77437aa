package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a kind of object that runs pods from spec.template and selects them by spec.selector.
type Kind struct {
	// Name is the manifest's kind.
	Name     string
	Resource schema.GroupVersionResource
	// RevisionLabel is the pod label that tells one revision of the template from another.
	RevisionLabel string
}

// Deployment is apps/v1's.
var Deployment = &Kind{
	Name:          "Deployment",
	Resource:      appsv1.SchemeGroupVersion.WithResource("deployments"),
	RevisionLabel: appsv1.DefaultDeploymentUniqueLabelKey,
}

// StatefulSet is apps/v1's.
var StatefulSet = &Kind{
	Name:          "StatefulSet",
	Resource:      appsv1.SchemeGroupVersion.WithResource("statefulsets"),
	RevisionLabel: appsv1.ControllerRevisionHashLabelKey,
}

// Rollout is Argo Rollouts'. One that has a workloadRef has no template, and so is not Complete.
var Rollout = &Kind{
	Name:          "Rollout",
	Resource:      schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "rollouts"},
	RevisionLabel: "rollouts-pod-template-hash",
}

// Kinds lists every kind of workload.
var Kinds = []*Kind{Deployment, StatefulSet, Rollout}

// KindOf returns the kind of workload that a manifest's apiVersion and kind name, or nil.
func KindOf(apiVersion, name string) *Kind {
	for _, kind := range Kinds {
		if kind.Name == name && kind.APIVersion() == apiVersion {
			return kind
		}
	}
	return nil
}

// APIVersion returns the kind's group and version as a manifest spells them.
func (k *Kind) APIVersion() string {
	return k.Resource.GroupVersion().String()
}
