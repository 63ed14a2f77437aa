package policies

import (
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/policies/spread"
)

// Spread returns the spread policy of a namespace.
func (e *Evaluator) Spread(namespace string, labels cluster.Namespace) spread.Policy {
	c := e.config.Spread
	return spread.Policy{
		Config:         &spread.Config{Mode: spread.Mode(c.Mode), ZoneKey: c.ZoneKey, ZoneMaxSkew: c.ZoneMaxSkew, HostKey: c.HostKey, HostMaxSkew: c.HostMaxSkew},
		Nodes:          e.state,
		Exempt:         e.config.ModeOf(namespace, labels) == Disabled,
		NamespaceLabel: labels.Spread,
	}
}

func (e *Evaluator) wantsSpread(w *workload.Workload, labels cluster.Namespace) bool {
	return e.Spread(w.Namespace, labels).Wants(w)
}

func (e *Evaluator) wantedSpread(w *workload.Workload, labels cluster.Namespace) ([]bool, []string) {
	if e.wantsSpread(w, labels) {
		return []bool{true}, nil
	}
	return nil, nil
}
