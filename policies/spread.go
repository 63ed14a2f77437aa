package policies

import (
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/policies/spread"
)

// Spread returns the spread policy of a namespace.
func (e *Evaluator) Spread(namespace string, labels cluster.Namespace) spread.Policy {
	return spread.Policy{
		Config:         &e.config.Spread,
		View:           e.state,
		Exempt:         e.config.ModeOf(namespace, labels) == Disabled,
		NamespaceLabel: labels.Spread,
	}
}

func (e *Evaluator) wantsSpread(w *workload.Workload, labels cluster.Namespace) bool {
	return e.Spread(w.Namespace, labels).Wants(w)
}
