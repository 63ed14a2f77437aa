package controlplane

import (
	"context"
	"net/netip"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// podCounter hands out addresses that lead nowhere and are never reused: 192.0.2.0/24, which is reserved for
// documentation, and after its 254 hosts 198.19.0.0/16, which is reserved for benchmarks.
type podCounter struct {
	last atomic.Uint32
}

func (p *podCounter) nextAddress() string {
	n := p.last.Add(1)
	if n < 255 {
		return netip.AddrFrom4([4]byte{192, 0, 2, byte(n)}).String()
	}
	return netip.AddrFrom4([4]byte{198, 19, byte(n >> 8), byte(n)}).String()
}

// SetPodReady reports a pod as running, and as ready or not, as its kubelet would. A pod with no address gets one.
func (c *Cluster) SetPodReady(ctx context.Context, pod *corev1.Pod, ready bool) error {
	before := pod.DeepCopy()
	if pod.Status.PodIP == "" {
		pod.Status.PodIP = c.pods.nextAddress()
		if pod.Labels["app"] == "istiod" {
			// Zonewarden connects to istiod's pods, and no traffic may leave loopback.
			pod.Status.PodIP = "127.0.0.1"
		}
		pod.Status.PodIPs = []corev1.PodIP{{IP: pod.Status.PodIP}}
	}
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{condition}
	return c.Client.Status().Patch(ctx, pod, client.MergeFrom(before))
}

// SyncPods does one round of the kubelets' work in a namespace: pods that have just been scheduled become ready,
// and terminating ones go. Call it inside Eventually to drive a rollout.
func (c *Cluster) SyncPods(ctx context.Context, namespace string) error {
	var pods corev1.PodList
	if err := c.Client.List(ctx, &pods, client.InNamespace(namespace)); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		var err error
		switch {
		case pod.DeletionTimestamp != nil:
			err = c.Client.Delete(ctx, &pod, client.GracePeriodSeconds(0))
		case pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending:
			err = c.SetPodReady(ctx, &pod, true)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
