// Package placement drives workloads on the real scheduler and controller manager, for the tests
// beside it and for the benchmarks.
package placement

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

// Site is a control plane with a scheduler and controllers.
type Site struct {
	*controlplane.Cluster
	// zones maps each node to its zone.
	zones sync.Map
}

// shutdown is how long a deleted pod takes to go. Its replacement is scheduled meanwhile, as in real life.
const shutdown = 500 * time.Millisecond

// RunKubelets makes scheduled pods ready, and removes deleted ones, until the context ends. A pod
// with BadImage never becomes ready.
func (s *Site) RunKubelets(ctx context.Context) error {
	api, err := kubernetes.NewForConfig(s.Config)
	if err != nil {
		return err
	}
	sync := func(object any) {
		pod := object.(*corev1.Pod).DeepCopy()
		// A write that fails is for a pod that has gone.
		switch {
		case pod.DeletionTimestamp != nil:
			time.AfterFunc(shutdown, func() {
				_ = s.Client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
			})
		case pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending:
			_ = s.SetPodReady(ctx, pod, pod.Spec.Containers[0].Image != BadImage)
		}
	}
	informer := coreinformers.NewPodInformer(api, "", 0, nil)
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: sync, UpdateFunc: func(_, object any) { sync(object) }})
	go informer.RunWithContext(ctx)
	return err
}

// Zones counts nodes or pods by zone.
type Zones map[string]int

// ABC returns counts for the zones a, b and c.
func ABC(a, b, c int) Zones {
	zones := Zones{"a": a, "b": b, "c": c}
	maps.DeleteFunc(zones, func(_ string, count int) bool { return count == 0 })
	return zones
}

// Skew is the difference between the fullest and the emptiest of a, b and c.
func (z Zones) Skew() int {
	return max(z["a"], z["b"], z["c"]) - min(z["a"], z["b"], z["c"])
}

func (z Zones) String() string {
	var parts []string
	for _, zone := range slices.Sorted(maps.Keys(z)) {
		parts = append(parts, fmt.Sprintf("%s=%d", zone, z[zone]))
	}
	return strings.Join(parts, " ")
}

// NodeName names a pool's nodes in a zone, from index 0.
func NodeName(pool, zone string, index int) string {
	return fmt.Sprintf("%s-%s%d", pool, zone, index)
}

// AddPool creates a namespace, and nodes with the label pool=name. Nodes in the zone "" have no zone label.
func (s *Site) AddPool(ctx context.Context, name string, nodes Zones, edits ...func(*corev1.Node)) error {
	for zone, count := range nodes {
		for i := range count {
			node := controlplane.NewNode("eu/"+zone, i)
			node.Name = NodeName(name, zone, i)
			node.Labels[corev1.LabelHostname] = node.Name
			node.Labels["pool"] = name
			for _, edit := range edits {
				edit(node)
			}
			s.zones.Store(node.Name, zone)
			if err := s.Client.Create(ctx, node); err != nil {
				return err
			}
		}
	}
	return s.AddNamespace(ctx, name, nil)
}

// Load puts a pod on a node that takes a share of its CPU and memory.
func (s *Site) Load(ctx context.Context, namespace, node string, percent int64) error {
	requests := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(40*percent, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(16<<30*percent/100, resource.BinarySI),
	}
	return s.Client.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "load-"},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{
			{Name: "app", Image: "example.com/load", Resources: corev1.ResourceRequirements{Requests: requests}},
		}},
	})
}

// AddLoadedPool is AddPool with uneven background load: 10% on a's nodes, up to 70% on the others.
func (s *Site) AddLoadedPool(ctx context.Context, name string, nodes Zones) error {
	errs := []error{s.AddPool(ctx, name, nodes)}
	for zone, percent := range map[string]int64{"a": 10, "b": 35, "c": 60} {
		for i := range nodes[zone] {
			errs = append(errs, s.Load(ctx, name, NodeName(name, zone, i), percent+int64(i%2*10)))
		}
	}
	return errors.Join(errs...)
}

// Cordon cordons or uncordons a node, and sets the taint that the node controller would.
func (s *Site) Cordon(ctx context.Context, node string, cordoned bool) error {
	spec := `{"unschedulable":null,"taints":null}`
	if cordoned {
		spec = `{"unschedulable":true,"taints":[{"key":"node.kubernetes.io/unschedulable","effect":"NoSchedule"}]}`
	}
	object := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}
	return s.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+"}")))
}
