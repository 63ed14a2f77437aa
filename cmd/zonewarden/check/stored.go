package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/parallel"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// Scope says which of a cluster's objects are judged.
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
	rules := slices.DeleteFunc(c.View.Rules(), func(rule *destinationrule.Rule) bool { return namespace != "" && rule.Namespace != namespace })
	c.add(&c.report.Rules, parallel.Map(rules, func(rule *destinationrule.Rule) judged {
		object := c.subject(string(cluster.DestinationRules), rule.Namespace, rule.Name, nil)
		return object.with(c.judge.DestinationRule(rule, nil, object.options))
	})...)
	err = live.EachWorkload(ctx, request.Cluster, namespace, func(d *workload.Workload) {
		object := c.subject(deploymentKind, d.Namespace, d.Name, nil)
		c.add(&c.report.Deployments, object.with(c.judge.Deployment(d, nil, object.options)))
	})
	if apierrors.IsForbidden(err) {
		c.report.Notes = append(c.report.Notes, "You may not list deployments, so spread-missing and spread-ineffective are skipped.")
		return nil
	}
	return err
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
		return "", fmt.Errorf("you may not list destinationrules in the namespace %q; name another with -n", request.Namespace)
	case request.Scope == OneNamespace && !exists && !namespacesUnlisted:
		return "", fmt.Errorf("the cluster has no namespace %q", request.Namespace)
	case request.Scope == OneNamespace:
		return request.Namespace, nil
	case limited:
		c.report.Notes = append(c.report.Notes, "Only the namespace "+request.Namespace+" is checked.")
		return request.Namespace, nil
	default:
		return "", nil
	}
}
