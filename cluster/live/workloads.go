package live

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster/workload"
)

// workloadsPerPage is low because a workload can be tens of kilobytes of JSON.
const workloadsPerPage = "200"

// EachWorkload lists the workloads of a namespace, or of all if it is empty. The view does not
// hold them, as only the audit and check read them. A workload keeps its whole page in memory,
// so visit should copy what it needs.
func EachWorkload(ctx context.Context, config *rest.Config, namespace string, visit func(*workload.Workload)) error {
	config = rest.CopyConfig(config)
	config.QPS = -1
	apps, err := appsv1.NewForConfig(config)
	if err != nil {
		return err
	}
	for _, kind := range workload.Kinds {
		for next, more := "", true; more; more = next != "" {
			result := apps.RESTClient().Get().AbsPath("apis", kind.APIVersion()).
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
	}
	return nil
}
