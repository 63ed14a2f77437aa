package live

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster/workload"
)

// workloadsPerPage is low because a workload can be tens of kilobytes of JSON.
const workloadsPerPage = "200"

// EachWorkload lists the workloads of a namespace, or of all if it is empty. The view does not
// hold them, as only the audit and check read them. A workload keeps its whole page in memory,
// so visit should copy what it needs. A kind that cannot be listed does not stop the others.
func EachWorkload(ctx context.Context, config *rest.Config, namespace string, visit func(*workload.Workload)) error {
	config = rest.CopyConfig(config)
	config.QPS = -1
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	var errs []error
	for _, kind := range workload.Kinds {
		err := eachOfKind(ctx, api.RESTClient(), kind, namespace, visit)
		// A missing CRD is "not found", or "forbidden" for a user with no right to it.
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && !serves(api, kind) {
			continue
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func serves(api discovery.DiscoveryInterface, kind *workload.Kind) bool {
	served, err := discovery.IsResourceEnabled(api, kind.Resource)
	return served || err != nil
}

func eachOfKind(
	ctx context.Context, api rest.Interface, kind *workload.Kind, namespace string, visit func(*workload.Workload),
) error {
	for next, more := "", true; more; more = next != "" {
		result := api.Get().AbsPath("apis", kind.APIVersion()).
			Namespace(namespace).Resource(kind.Resource.Resource).
			Param("limit", workloadsPerPage).Param("continue", next).
			SetHeader("Accept", "application/json").Do(ctx)
		if err := result.Error(); err != nil {
			return fmt.Errorf("listing %s: %w", kind.Resource.Resource, err)
		}
		body, _ := result.Raw()
		page := gjson.ParseBytes(body)
		for item := range page.Get("items").Values() {
			// One past our limits is left out, as the webhook leaves it alone.
			if read, err := kind.Read(item.Raw); err == nil {
				visit(read)
			}
		}
		next = page.Get("metadata.continue").Str
	}
	return nil
}
