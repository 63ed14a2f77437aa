package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/controllers/audit"
	"github.com/zonewarden/zonewarden/internal/parallel"
)

// Scope says which of a cluster's objects are checked.
type Scope int

// The scopes.
const (
	// Widest is every namespace or, for a user who may not see that far, the request's.
	Widest Scope = iota
	OneNamespace
	AllNamespaces
)

func (c *checker) checkStored(ctx context.Context, request Request) error {
	namespace, err := c.storedNamespace(request)
	if err != nil {
		return err
	}
	sweep := audit.Sweep{Evaluator: c.evaluator, View: c.View, API: request.Cluster, Namespace: namespace}
	rules := sweep.Rules()
	if err := c.addOrphans(ctx, request.Cluster, rules); err != nil {
		return err
	}
	c.add(parallel.Map(rules, inCluster))
	for _, state := range sweep.State() {
		c.report.Findings = append(c.report.Findings, inCluster(state).findings...)
	}
	workloads, err := sweep.Workloads(ctx)
	c.add(parallel.Map(workloads, inCluster))
	if apierrors.IsForbidden(err) {
		c.note("You may not list deployments or other workloads, so the spread checks may miss some.")
		return nil
	}
	return err
}

func inCluster(swept audit.Result) result {
	return resultOf(swept.Object.Kind, swept.Object.Namespace, swept.Object.Name, swept.Findings)
}

// storedNamespace returns "" for all. It fails rather than pass a check that saw nothing.
func (c *checker) storedNamespace(request Request) (string, error) {
	gap, limited := c.Gap(cluster.DestinationRules)
	_, namespacesUnlisted := c.Gap(cluster.Namespaces)
	_, exists := c.View.Namespace(request.Namespace)
	switch {
	case limited && request.Scope == AllNamespaces:
		return "", errors.New("you may not list destinationrules in all namespaces; name one with -n")
	case limited && !slices.Contains(gap.ReadIn, request.Namespace):
		return "", fmt.Errorf("you may not list destinationrules in the namespace %q; name another with -n",
			request.Namespace)
	case request.Scope == OneNamespace && !exists && !namespacesUnlisted:
		return "", fmt.Errorf("the cluster has no namespace %q", request.Namespace)
	case request.Scope == OneNamespace:
		return request.Namespace, nil
	case limited:
		c.note("Only the namespace " + request.Namespace + " is checked.")
		return request.Namespace, nil
	default:
		return "", nil
	}
}
