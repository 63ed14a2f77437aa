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

// Kinds lists every kind of workload.
var Kinds = []*Kind{Deployment}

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
