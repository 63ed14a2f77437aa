package policies

import (
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/keys"
)

// stateSubject is an object that admission never sees, as the view holds it.
type stateSubject struct {
	kind                cluster.Kind
	key                 cluster.Key
	labels, annotations map[string]string
	state               *cluster.View
}

// State returns the findings of a Namespace, a Service or the mesh's ConfigMap that the view
// holds. Other kinds have none.
func (e *Evaluator) State(kind cluster.Kind, key cluster.Key, options Options) []Finding {
	s := &stateSubject{kind: kind, key: key, state: e.state}
	namespace := key.Namespace
	if kind == cluster.Namespaces {
		namespace = key.Name
		s.labels = e.state.NamespaceLabels(namespace)
	}
	if kind == cluster.Services {
		metadata := e.state.ServiceMetadata(key)
		s.labels, s.annotations = metadata.Labels, metadata.Annotations
	}
	mode := e.Mode(namespace, options.Namespace)
	// The mesh's settings reach every namespace, even if their own is excluded.
	if mode == Disabled && kind != cluster.MeshConfig {
		return nil
	}
	return e.evaluate(s, mode, options)
}

func (s *stateSubject) run(check *Check) findings {
	if check.onState == nil {
		return nil
	}
	return check.onState(s)
}

func (s *stateSubject) runOnOld(*Check) findings {
	return nil
}

func (s *stateSubject) certain(*Check) bool {
	return true
}

func (s *stateSubject) ignoreAnnotation() string {
	return s.annotations[keys.Ignore]
}
