package mesh

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/routes"
)

// comparison sets the model beside istiod, and counts the Envoy clusters on which they agree.
type comparison struct {
	mesh   *mesh
	view   *cluster.View
	groups map[string]string

	answers                   []routes.Answer
	modes                     map[locality.Mode]int
	clusters, merged, failing int
}

func (m *mesh) newComparison(t *testing.T, all worlds) *comparison {
	t.Helper()
	return &comparison{mesh: m, view: m.view(t), groups: all.groups(), modes: map[locality.Mode]int{}}
}

func (c *comparison) String() string {
	return fmt.Sprintf("agreed on %d clusters %v, %d of them under merged rules and %d with no endpoint", c.clusters, c.modes, c.merged, c.failing)
}

// run polls, as istiod takes a moment to catch up with the cluster.
func (c *comparison) run(t *testing.T, hosts []string, callers ...routes.Caller) {
	t.Helper()
	for _, caller := range callers {
		eventually(t, func() error { return c.compare(t.Context(), hosts, caller) })
	}
}

func (c *comparison) compare(ctx context.Context, hosts []string, caller routes.Caller) error {
	tables, err := c.mesh.tables(ctx, caller, c.groups)
	if err != nil {
		return err
	}
	var faults []error
	for _, host := range hosts {
		predicted, _ := routes.Predict(c.view, caller, host)
		if diff := routes.Diff(tables[host], predicted); diff != "" {
			faults = append(faults, fmt.Errorf("%+v calls %s under %v (-istiod +model):\n%s", caller, host, c.specs(caller, host), diff))
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("%d of %d hosts differ: %w", len(faults), len(hosts), errors.Join(faults[:min(len(faults), 3)]...))
	}
	for _, host := range hosts {
		c.count(routes.Answer{Caller: caller, Host: host, Table: tables[host]})
	}
	return nil
}

// specs returns the rules that the model applies.
func (c *comparison) specs(caller routes.Caller, host string) []string {
	var specs []string
	for _, rule := range c.view.Resolve(host, cluster.Client{Namespace: caller.Namespace, Labels: caller.Labels}).Rules {
		specs = append(specs, rule.SpecJSON)
	}
	return specs
}

func (c *comparison) count(answer routes.Answer) {
	c.answers = append(c.answers, answer)
	c.clusters += len(answer.Table)
	if len(c.specs(answer.Caller, answer.Host)) > 1 {
		c.merged += len(answer.Table)
	}
	for _, shares := range answer.Table {
		if len(shares) == 0 {
			c.failing++
		}
	}
	_, modes := routes.Predict(c.view, answer.Caller, answer.Host)
	for mode, count := range modes {
		c.modes[mode] += count
	}
}
