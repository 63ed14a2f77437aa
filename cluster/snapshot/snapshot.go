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
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// Sources say where objects come from.
type Sources struct {
	Paths []string
	Stdin io.Reader
	// Exclude holds patterns of files to leave out, and Values the files that charts are rendered with.
	Exclude, Values []string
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
	// Notes say what was left out.
	Notes []string

	// skipped are the problems that do not fail a run, and partial is set if Services may be missing.
	skipped []manifest.Problem
	partial bool
	// state is what else the files gave the view, and every build's own.
	state []State
	// covered holds what the view had, or nil, under each name that a build's rule took.
	covered map[cluster.Key]*destinationrule.Rule
}

// Take fills an empty view. A user who may not read the whole cluster gets what they may of the
// sources' namespace, the files' and the further ones given.
func Take(ctx context.Context, view *cluster.View, sources Sources, namespaces ...string) (*Snapshot, error) {
	s := &Snapshot{View: view}
	state := s.readFiles(sources)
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
	s.noteSkipped()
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
