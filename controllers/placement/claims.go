package placement

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/zonewarden/zonewarden/cluster"
)

// claimTimeout is well within the pod webhook's second.
const claimTimeout = 500 * time.Millisecond

// Unbound returns a spread.Placer's way to ask about a claim. Only the pods of labelled StatefulSets
// need it, which is too seldom to be worth a watch.
func Unbound(api typedcorev1.PersistentVolumeClaimsGetter) func(context.Context, cluster.Key) bool {
	return func(ctx context.Context, key cluster.Key) bool {
		ctx, cancel := context.WithTimeout(ctx, claimTimeout)
		defer cancel()
		claim, err := api.PersistentVolumeClaims(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		return err == nil && claim.Spec.VolumeName == ""
	}
}
