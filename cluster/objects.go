package cluster

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/json"

	"github.com/zonewarden/zonewarden/istio/weights"
)

// PutJSON adds or replaces an object given as valid JSON. key stands in for the object's own
// namespace and name, as a manifest may leave its namespace out.
func (v *View) PutJSON(kind Kind, key Key, object []byte) error {
	if kind.Custom() {
		return kind.info().putJSON(v, key, object)
	}
	if only, single := v.OnlyObject(kind); single && key != only {
		return nil
	}
	typed := kind.info().newObject()
	if err := json.UnmarshalCaseSensitivePreserveInts(object, typed); err != nil {
		return err
	}
	return v.Put(key, typed)
}

func (v *View) putRuleJSON(key Key, object []byte) error {
	rule, err := weights.ReadStripped(string(object))
	if err != nil {
		return err
	}
	rule.Namespace, rule.Name = key.Namespace, key.Name
	v.PutRule(rule)
	return nil
}

// Put adds or replaces a built-in Kubernetes object.
func (v *View) Put(key Key, object runtime.Object) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch typed := object.(type) {
	case *corev1.Node:
		v.setNode(key.Name, typed)
	case *corev1.Namespace:
		v.setNamespace(key.Name, typed)
	case *corev1.Service:
		v.setService(key, typed)
	case *corev1.Pod:
		v.setPod(key, typed)
	case *appsv1.ReplicaSet:
		v.setReplicaSet(key, typed)
	case *appsv1.StatefulSet:
		v.setStatefulSet(key, typed)
	case *discoveryv1.EndpointSlice:
		v.setSlice(key, typed)
	case *admissionv1.MutatingWebhookConfiguration:
		v.setInstallation(typed)
	case *corev1.ConfigMap:
		return v.setMeshConfigMap(key, typed)
	default:
		return fmt.Errorf("the view holds no %T", object)
	}
	return nil
}

// Delete removes an object.
func (v *View) Delete(kind Kind, key Key) {
	v.mu.Lock()
	defer v.mu.Unlock()
	kind.info().remove(v, key)
	if kind == Namespaces {
		key.Namespace = key.Name
	}
	v.forgetIfEmpty(key.Namespace)
}
