package snapshot

import (
	"maps"
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/manifest"
)

// Build is what one chart or overlay made, or else what the plain files hold.
type Build struct {
	Rules     []Rule
	Workloads []Workload
	State     []State
}

// EachBuild visits the plain files, and then each chart or overlay. Meanwhile the view holds that
// build's own state, and no other build's rules: two overlays seldom go to one cluster.
func (s *Snapshot) EachBuild(visit func(*Build)) {
	for key := range s.covered {
		s.uncover(key)
	}
	builds := s.builds()
	for _, name := range slices.Sorted(maps.Keys(builds)) {
		build := builds[name]
		if name == "" {
			visit(build)
			continue
		}
		build.State = slices.DeleteFunc(build.State, func(state State) bool {
			return s.View.PutJSON(state.Kind, state.Key, []byte(state.Source.JSON)) != nil
		})
		for _, rule := range build.Rules {
			s.View.PutRule(rule.Rule)
		}
		visit(build)
		for _, rule := range build.Rules {
			s.uncover(cluster.KeyOf(rule.Rule))
		}
	}
}

func (s *Snapshot) builds() map[string]*Build {
	builds := map[string]*Build{}
	of := func(source *manifest.Object) *Build {
		if builds[source.Build] == nil {
			builds[source.Build] = &Build{}
		}
		return builds[source.Build]
	}
	for _, rule := range s.Rules {
		build := of(rule.Source)
		build.Rules = append(build.Rules, rule)
	}
	for _, w := range s.Workloads {
		build := of(w.Source)
		build.Workloads = append(build.Workloads, w)
	}
	for _, state := range s.state {
		build := of(state.Source)
		build.State = append(build.State, state)
	}
	return builds
}

// uncover puts back what the view held before a build's rule took its name.
func (s *Snapshot) uncover(key cluster.Key) {
	if rule := s.covered[key]; rule != nil {
		s.View.PutRule(rule)
	} else {
		s.View.Delete(cluster.DestinationRules, key)
	}
}
