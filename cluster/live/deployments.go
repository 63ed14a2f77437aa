package live

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster/workload"
)

// deploymentsPerPage is low because a Deployment can be tens of kilobytes of JSON.
const deploymentsPerPage = "200"

// EachDeployment lists the Deployments of a namespace, or of all if it is empty. The view does
// not hold them, as only the audit and check read them. A Deployment keeps its whole page in
// memory, so visit should copy what it needs.
func EachDeployment(ctx context.Context, config *rest.Config, namespace string, visit func(*workload.Workload)) error {
	config = rest.CopyConfig(config)
	config.QPS = -1
	apps, err := appsv1.NewForConfig(config)
	if err != nil {
		return err
	}
	for next := ""; ; {
		result := apps.RESTClient().Get().Namespace(namespace).Resource("deployments").
			Param("limit", deploymentsPerPage).Param("continue", next).SetHeader("Accept", "application/json").Do(ctx)
		if err := result.Error(); err != nil {
			return fmt.Errorf("listing deployments: %w", err)
		}
		body, _ := result.Raw()
		page := gjson.ParseBytes(body)
		for item := range page.Get("items").Values() {
			// One past our limits is left out, as the webhook leaves it alone.
			if read, err := workload.Read(item.Raw); err == nil {
				visit(read)
			}
		}
		if next = page.Get("metadata.continue").Str; next == "" {
			return nil
		}
	}
}
