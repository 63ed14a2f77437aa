package policies

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
)

// ownConstraint is a spread constraint that the user wrote.
type ownConstraint struct {
	workload.Constraint
	index int
	// nodes are those that the pods select. It is nil if no node is known.
	nodes *cluster.Domains
}

// maxOwnConstraints bounds the searches of nodes and pods for one workload. Real ones have up to three.
const maxOwnConstraints = 8

func (s *workloadSubject) addOwnConstraints() {
	for i, constraint := range s.object.Constraints {
		injected := strings.Contains(s.object.Mark, constraint.TopologyKey+":") && constraint.HonorsTaints()
		if injected || len(s.own) == maxOwnConstraints {
			continue
		}
		own := ownConstraint{Constraint: constraint, index: i}
		if state := s.evaluator.state; !state.Stale() {
			if nodes := state.Domains(s.object.NodeFilter(), constraint.TopologyKey); nodes.Nodes > 0 {
				own.nodes = nodes
			}
		}
		s.own = append(s.own, own)
	}
}

func constraintPath(index int, field string) string {
	return workload.ConstraintsPath + "[" + strconv.Itoa(index) + "]" + field
}

func (c *ownConstraint) hard() bool {
	return c.WhenUnsatisfiable == string(corev1.DoNotSchedule)
}

func (c *ownConstraint) get(field string) gjson.Result {
	return gjson.Get(c.JSON, field)
}

// keyMissing reports whether the pods have nodes to run on, and none of them has the constraint's key.
func (c *ownConstraint) keyMissing() bool {
	return c.nodes != nil && len(c.nodes.Usable) == 0 && c.nodes.Unlabelled > 0
}

// usesOwnSelector spares most constraints the parsing of theirs. The API server makes sure that the
// workload's own selector matches its pods.
func (s *workloadSubject) usesOwnSelector(constraint workload.Constraint) bool {
	return strings.Contains(constraint.JSON, `"labelSelector":`+s.object.Selector.Raw)
}

func (s *workloadSubject) missesOwnPods(constraint workload.Constraint) bool {
	if s.usesOwnSelector(constraint) {
		return false
	}
	if s.podLabels == nil {
		s.podLabels = s.object.PodLabels()
	}
	return constraint.Misses(s.podLabels)
}

// hasOnePod is false where replicas is unset, as an autoscaler then usually decides.
func (s *workloadSubject) hasOnePod() bool {
	replicas, set := s.object.Replicas()
	return set && replicas <= 1
}
