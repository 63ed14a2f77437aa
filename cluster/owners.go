package cluster

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/keys"
)

// The kinds that only the server reads, for spread.
const (
	ReplicaSets  Kind = "ReplicaSet"
	StatefulSets Kind = "StatefulSet"
	Deployments  Kind = "Deployment"
	Rollouts     Kind = "Rollout"
)

var spreadKindInfos = []kindInfo{
	{
		kind: ReplicaSets, resource: appsv1.SchemeGroupVersion.WithResource("replicasets"),
		newObject: func() runtime.Object { return &appsv1.ReplicaSet{} },
		remove:    func(v *View, key Key) { v.replicas.setOwner(OwnerKey{ReplicaSets, key}, nil) },
	}, {
		kind: StatefulSets, resource: workload.StatefulSet.Resource,
		newObject: func() runtime.Object { return &appsv1.StatefulSet{} },
		remove:    func(v *View, key Key) { v.replicas.setOwner(OwnerKey{StatefulSets, key}, nil) },
	},
	spreadLabelsOf(workload.Deployment),
	spreadLabelsOf(workload.Rollout),
}

// spreadLabelsOf follows only the few workloads that have the spread label, which their ReplicaSets do not inherit.
func spreadLabelsOf(kind *workload.Kind) kindInfo {
	return kindInfo{
		kind: Kind(kind.Name), resource: kind.Resource, labelSelector: keys.Spread,
		putJSON: func(v *View, key Key, object []byte) error {
			v.mu.Lock()
			defer v.mu.Unlock()
			label := gjson.GetBytes(object, "metadata.labels."+gjson.Escape(keys.Spread)).Str
			v.replicas.setLabel(WorkloadKey{kind, key}, label)
			return nil
		},
		remove: func(v *View, key Key) { v.replicas.setLabel(WorkloadKey{kind, key}, "") },
	}
}

// OwnerKey names a ReplicaSet or a StatefulSet.
type OwnerKey struct {
	Kind Kind
	Key
}

// WorkloadKey names a workload.
type WorkloadKey struct {
	Kind *workload.Kind
	Key
}

// Owner is a StatefulSet, or a workload's ReplicaSet, that wants pods.
type Owner struct {
	Workload    WorkloadKey
	WorkloadUID types.UID
	Replicas    int
	// Constrained is set if the template has constraints. Mark lists those that we injected, as the
	// Deployment controller copies that annotation to each ReplicaSet that it makes.
	Constrained bool
	Mark        string
	Fingerprint workload.Fingerprint
	// HasClaimTemplates is set for a StatefulSet whose pods each have a volume.
	HasClaimTemplates bool

	// label is a StatefulSet's own spread label.
	label string
	// template is the JSON of a workload with only the fields that placement reads.
	template string
}

// Template returns the owner's selector, its pods' labels, and the fields that decide where they run.
func (o *Owner) Template() *workload.Workload {
	template, err := o.Workload.Kind.Read(o.template)
	if err != nil {
		return &workload.Workload{Kind: o.Workload.Kind}
	}
	template.Mark = o.Mark
	return template
}

func (v *View) setReplicaSet(key Key, object *appsv1.ReplicaSet) {
	var owner *Owner
	// Most ReplicaSets are old revisions with no pods.
	replicas := ptr.Deref(object.Spec.Replicas, 1)
	if controller := metav1.GetControllerOfNoCopy(object); controller != nil && replicas > 0 {
		if kind := workload.KindOf(controller.APIVersion, controller.Kind); kind != nil {
			of := WorkloadKey{kind, Key{Namespace: key.Namespace, Name: controller.Name}}
			owner = newOwner(of, object.Spec.Selector, &object.Spec.Template)
			owner.WorkloadUID = controller.UID
			owner.Replicas = int(replicas)
			if owner.Constrained {
				owner.Mark = object.Annotations[keys.Injected]
			}
		}
	}
	v.replicas.setOwner(OwnerKey{ReplicaSets, key}, owner)
}

func (v *View) setStatefulSet(key Key, object *appsv1.StatefulSet) {
	owner := newOwner(WorkloadKey{workload.StatefulSet, key}, object.Spec.Selector, &object.Spec.Template)
	owner.WorkloadUID = object.UID
	owner.Replicas = int(ptr.Deref(object.Spec.Replicas, 1))
	owner.HasClaimTemplates = len(object.Spec.VolumeClaimTemplates) > 0
	owner.label = object.Labels[keys.Spread]
	v.replicas.setOwner(OwnerKey{StatefulSets, key}, owner)
}

func newOwner(of WorkloadKey, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) *Owner {
	spec := &template.Spec
	kept := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: template.Labels},
		Spec: corev1.PodSpec{
			NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
			Volumes: slices.DeleteFunc(slices.Clone(spec.Volumes), func(volume corev1.Volume) bool {
				return volume.PersistentVolumeClaim == nil
			}),
			TopologySpreadConstraints: spec.TopologySpreadConstraints,
		},
	}
	encoded, _ := json.Marshal(appsv1.ReplicaSetSpec{Selector: selector, Template: kept}) // API types always encode.
	return &Owner{
		Workload:    of,
		Constrained: len(spec.TopologySpreadConstraints) > 0,
		Fingerprint: of.Kind.FingerprintOf(*template),
		template:    `{"spec":` + string(encoded) + "}",
	}
}

// Revisions returns those of a workload's ReplicaSets that want pods.
func (v *View) Revisions(key WorkloadKey) []*Owner {
	v.mu.Lock()
	defer v.mu.Unlock()
	var owners []*Owner
	for _, group := range v.replicas.byWorkload[key] {
		owners = append(owners, group.owner)
	}
	return owners
}

// primarySuffix ends the name of the Deployment that Flagger derives from a canary.
const primarySuffix = "-primary"

// MayBePrimary reports whether the owner's workload is named like Flagger's copy of another.
func (o *Owner) MayBePrimary() bool {
	return strings.HasSuffix(o.Workload.Name, primarySuffix)
}

// spreadLabel gives a primary its canary's label, as Flagger copies no labels unless it is told to.
func (index *replicaIndex) spreadLabel(owner *Owner) string {
	canary := owner.Workload
	canary.Name = strings.TrimSuffix(canary.Name, primarySuffix)
	return cmp.Or(owner.label, index.labels[owner.Workload], index.labels[canary])
}
