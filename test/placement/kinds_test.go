package placement_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/test/placement"
)

func steered(pod *corev1.Pod) bool {
	return pod.Annotations[cluster.SlotAnnotation] != ""
}

func (a *app) expectUnsteered() {
	a.t.Helper()
	for _, pod := range a.pods() {
		if steered(&pod) {
			a.t.Errorf("pod %s has the slot %s", pod.Name, pod.Annotations[cluster.SlotAnnotation])
		}
	}
}

func TestStatefulSetsAreSpreadWhenLabelled(t *testing.T) {
	t.Parallel()
	db := newApp(t, "stateful", abc(4, 2, 1), 9)
	db.Kind, db.Spread, db.Spec = "StatefulSet", "soft", "podManagementPolicy: Parallel,"
	db.expect("9 replicas", db.deploy(), abc(3, 3, 3))
	db.expect("3 replicas", db.scale(3), abc(1, 1, 1))

	plain := db.sibling("plain", 2)
	plain.Kind = "StatefulSet"
	plain.deploy()
	plain.expectUnsteered()

	strict := db.sibling("strict", 3)
	strict.Kind, strict.Spread = "StatefulSet", "strict"
	strict.expect("strict", strict.deploy(), abc(1, 1, 1))
	if got := strict.pods()[0].Spec.TopologySpreadConstraints; len(got) != 2 || got[0].WhenUnsatisfiable != corev1.DoNotSchedule {
		t.Errorf("a strict pod has the constraints %v", got)
	}
}

func TestAPodWithABoundVolumeIsLeftAlone(t *testing.T) {
	t.Parallel()
	db := newApp(t, "volumes", abc(1, 1, 1), 2)
	const claim = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
	db.Kind, db.Spread = "StatefulSet", "strict"
	db.Spec = "podManagementPolicy: Parallel, volumeClaimTemplates: [{metadata: {name: data}, spec: {" + claim + "}}],"
	_, err := site.Apply(t.Context(), "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-web-0, namespace: volumes}, spec: {volumeName: old, "+claim+"}}\n---"+db.Manifest())
	must(t, err)
	eventually(t, func() error {
		if pods := db.pods(); len(pods) != 2 {
			return fmt.Errorf("there are %d pods", len(pods))
		}
		return nil
	})
	pods := db.pods()
	if bound := &pods[0]; steered(bound) || bound.Spec.Affinity != nil || bound.Spec.TopologySpreadConstraints != nil {
		t.Errorf("the pod with a volume has %v and %v", bound.Spec.Affinity, bound.Spec.TopologySpreadConstraints)
	}
	if fresh := &pods[1]; !steered(fresh) || fresh.Spec.TopologySpreadConstraints[0].WhenUnsatisfiable != corev1.ScheduleAnyway {
		t.Errorf("the pod without one has %v and %v", fresh.Spec.Affinity, fresh.Spec.TopologySpreadConstraints)
	}
}

// addOwner creates an object of a CRD that accepts anything, and returns an owner reference to it.
func (a *app) addOwner(group, version, kind, plural string) string {
	a.t.Helper()
	_, err := site.Apply(a.t.Context(), fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[4]s.%[1]s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: %[3]s, plural: %[4]s},
    versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		group, version, kind, plural))
	must(a.t, err)
	var uid string
	eventually(a.t, func() error {
		output, err := site.Apply(a.t.Context(), fmt.Sprintf("{apiVersion: %s/%s, kind: %s, metadata: {name: web, namespace: %s}}", group, version, kind, a.Pool), "-o", "jsonpath={.metadata.uid}")
		uid = output.Stdout
		return err
	})
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s/%s, kind: %s, name: web, uid: %s, controller: true}],", group, version, kind, uid)
}

// The test makes the ReplicaSet as Argo's controller does.
func TestARolloutsPodsAreSpread(t *testing.T) {
	t.Parallel()
	web := newApp(t, "argo", abc(4, 2, 1), 0)
	web.Kind, web.Metadata = "ReplicaSet", web.addOwner("argoproj.io", "v1alpha1", "Rollout", "rollouts")
	for _, replicas := range []int{12, 6} {
		web.Replicas = replicas
		_, err := site.Apply(t.Context(), strings.ReplaceAll(web.Manifest(), "{app: web}", "{app: web, rollouts-pod-template-hash: one}"))
		must(t, err)
		web.expectEven(fmt.Sprint(replicas, " replicas"), web.zones(web.Settle(t.Context())))
	}
	web.kubectl("label", "rollout", "web", "zonewarden.io/spread=disabled")
	web.awaitCosts(0)
}

// The test copies the pod spec as Flagger does, which leaves this selector as the canary's.
func TestFlaggersPrimaryIsSpread(t *testing.T) {
	t.Parallel()
	canary := newApp(t, "flagger", abc(4, 2, 1), 0)
	canary.Spread = "strict"
	canary.deploy()
	primary := canary.sibling("web-primary", 6)
	primary.Metadata = canary.addOwner("flagger.app", "v1beta1", "Canary", "canaries")
	primary.PodSpec = "topologySpreadConstraints: " + canary.kubectl("get", "deployment/web", "-o", "jsonpath={.spec.template.spec.topologySpreadConstraints}") + ","
	primary.expect("at first", primary.deploy(), abc(2, 2, 2))
	primary.awaitCosts(6)
	primary.expect("scaled down", primary.scale(3), abc(1, 1, 1))
}

func TestAWorkloadThatPlacesItselfIsUntouchedUnlessLabelled(t *testing.T) {
	t.Parallel()
	pool := newApp(t, "own", abc(1, 1, 1), 0)
	for name, podSpec := range map[string]string{
		"constraint": "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: constraint}}}],",
		"affinity":   "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: affinity}}}]}},",
	} {
		web := pool.sibling(name, 3)
		web.PodSpec = podSpec
		web.deploy()
		web.expectUnsteered()
		web.awaitCosts(0)
		web.kubectl("label", "deployment", name, "zonewarden.io/spread=soft")
		web.awaitCosts(3)
		web.kubectl("label", "deployment", name, "zonewarden.io/spread-")
		web.awaitCosts(0)
	}
}

func TestKarpenterIsAskedForNothing(t *testing.T) {
	t.Parallel()
	must(t, site.AddPool(t.Context(), "karpenter", abc(3, 2, 1), func(node *corev1.Node) { node.Labels["karpenter.sh/nodepool"] = "general" }))
	web := &app{placement.App{Site: site, Pool: "karpenter", Name: "web", Replicas: 9}, t}
	web.expect("at first", web.deploy(), abc(3, 3, 3))
	for _, pod := range web.pods() {
		heaviest := pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution[0]
		if len(pod.Spec.TopologySpreadConstraints) > 0 || heaviest.Weight != 100 || len(heaviest.Preference.MatchExpressions) > 0 {
			t.Errorf("pod %s has %v and %v", pod.Name, pod.Spec.TopologySpreadConstraints, heaviest)
		}
	}
}
