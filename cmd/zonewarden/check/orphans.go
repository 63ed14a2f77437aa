package check

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/controllers/audit"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/policies"
)

// leaseGrace is far past a change of leader, and allows for this machine's clock being off.
const leaseGrace = 2 * time.Minute

// addOrphans warns of the balancer's weights in a cluster where no balancer runs, as after a GitOps
// tool has removed the chart without its hook. No replica is there to report them.
func (c *checker) addOrphans(ctx context.Context, api *rest.Config, results []audit.Result) error {
	var weighted []*audit.Result
	for i, result := range results {
		rule := c.View.Rule(cluster.Key{Namespace: result.Object.Namespace, Name: result.Object.Name})
		if rule.Spec != rule.Written {
			weighted = append(weighted, &results[i])
		}
	}
	if len(weighted) == 0 {
		return nil
	}
	running, err := balancerRuns(ctx, api)
	if apierrors.IsForbidden(err) {
		c.note("You may not list leases, so it is unknown whether a balancer still keeps the weights up to date.")
		return nil
	}
	if err != nil || running && !c.View.Installation().Released {
		return err
	}
	for _, result := range weighted {
		result.Findings = append(result.Findings, policies.Finding{
			Check:    "balance-invalid",
			Severity: policies.Warn,
			Path:     `metadata.annotations["` + keys.Weights + `"]`,
			Message: "the rule holds the balancer's weights, but no balancer keeps them, so they no longer follow " +
				"the pods. Start Zonewarden, or take them out with `zonewarden release`.",
		})
	}
	return nil
}

// balancerRuns looks for the leader's lease in every namespace, as the chart may be in any.
func balancerRuns(ctx context.Context, api *rest.Config) (bool, error) {
	client, err := coordinationclient.NewForConfig(api)
	if err != nil {
		return false, err
	}
	leases, err := client.Leases("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + keys.Name})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(leases.Items, func(lease coordinationv1.Lease) bool {
		return lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < leaseGrace
	}), nil
}
