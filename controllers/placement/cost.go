package placement

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/policies/spread"
)

var writesTotal = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "zonewarden_placement_writes_total",
	Help: "Writes of a pod's deletion cost.",
}, []string{"result"})

var errSuperseded = errors.New("the pod has changed")

var costPath = "/metadata/annotations/" + strings.ReplaceAll(corev1.PodDeletionCost, "/", "~1")

// setCost changes the cost only if it is still what we saw. A resourceVersion would also fail on
// each of the kubelet's writes to a starting pod. A test for null passes if the path is missing.
func setCost(ctx context.Context, pods typedcorev1.PodInterface, change spread.Change) error {
	path, from, to := costPath, "null", fmt.Sprintf(`"%d"`, change.Cost)
	if change.Pod.CostBy == cluster.OurCost {
		from = fmt.Sprintf(`"%d"`, change.Pod.Cost)
	} else if !change.Pod.Annotated {
		path, to = "/metadata/annotations", fmt.Sprintf("{%q:%s}", corev1.PodDeletionCost, to)
	}
	operation := fmt.Sprintf(`{"op":"add","path":%q,"value":%s}`, path, to)
	if change.Cost == 0 {
		operation = fmt.Sprintf(`{"op":"remove","path":%q}`, path)
	}
	patch := fmt.Appendf(nil, `[{"op":"test","path":%q,"value":%s},%s]`, path, from, operation)
	_, err := pods.Patch(ctx, change.Pod.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: keys.Name})
	if apierrors.IsNotFound(err) || failedTest(err) {
		return errSuperseded
	}
	return err
}

// failedTest tells a patch that did not apply from one that validation refused, which has causes.
func failedTest(err error) bool {
	var status apierrors.APIStatus
	if !apierrors.IsInvalid(err) || !errors.As(err, &status) {
		return false
	}
	details := status.Status().Details
	return details == nil || len(details.Causes) == 0
}
