// Package snapshot fills a cluster view once, for a command: from files, from an API server, or
// from files laid over it.
package snapshot

import (
	"context"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/cluster/manifest"
)

// Sources say where objects come from.
type Sources struct {
	Paths []string
	Stdin io.Reader
	// Cluster is nil to read files alone.
	Cluster *rest.Config
	// Namespace is that of the objects that name none.
	Namespace string
}

// Snapshot is what was read.
type Snapshot struct {
	View *cluster.View
	// Rules and Workloads are those of the files, even where two have one name.
	Rules     []Rule
	Workloads []Workload
	Problems  []manifest.Problem
	// Gaps are the kinds that the user may not list across the cluster.
	Gaps []live.Gap
	// Notes name the objects of the cluster that could not be read.
	Notes []string
}

// Take fills an empty view. A user who may not read the whole cluster gets what they may of the
// sources' namespace, the files' and the further ones given.
func Take(ctx context.Context, view *cluster.View, sources Sources, namespaces ...string) (*Snapshot, error) {
	files := manifest.Read(sources.Paths, sources.Stdin)
	s := &Snapshot{View: view, Problems: files.Problems}
	state := s.classify(files.Objects, sources.Namespace)
	if sources.Cluster != nil {
		wanted := sets.New(namespaces...).Insert(sources.Namespace)
		for _, rule := range s.Rules {
			wanted.Insert(rule.Namespace)
		}
		for _, object := range s.Workloads {
			wanted.Insert(object.Namespace)
		}
		if err := s.loadCluster(ctx, sources.Cluster, sets.List(wanted)); err != nil {
			return nil, err
		}
	}
	s.putState(state)
	s.putRules()
	s.Problems = manifest.Tidy(s.Problems)
	return s, nil
}

// Gap returns how far the user fell short of listing a kind, and whether they did.
func (s *Snapshot) Gap(kind cluster.Kind) (live.Gap, bool) {
	at := slices.IndexFunc(s.Gaps, func(gap live.Gap) bool { return gap.Kind == kind })
	if at < 0 {
		return live.Gap{}, false
	}
	return s.Gaps[at], true
}
