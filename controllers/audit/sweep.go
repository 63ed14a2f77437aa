package audit

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/parallel"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/policies"
)

// Sweep runs the checks on what a cluster stores, for the audit and for `zonewarden check`.
type Sweep struct {
	Evaluator *policies.Evaluator
	View      *cluster.View
	API       *rest.Config
	// Namespace is empty for all.
	Namespace string
	// MaxPerCheck, unless 0, bounds one check's denials, and its warnings, for one object.
	MaxPerCheck int
}

// Result is a stored object with its findings, if it has any.
type Result struct {
	Object   corev1.ObjectReference
	Findings []policies.Finding
}

// Rules checks the view's DestinationRules.
func (s Sweep) Rules() []Result {
	rules := slices.DeleteFunc(s.View.Rules(), func(rule *destinationrule.Rule) bool {
		return s.Namespace != "" && rule.Namespace != s.Namespace
	})
	apiVersion := cluster.DestinationRules.Resource().GroupVersion().String()
	return parallel.Map(rules, func(rule *destinationrule.Rule) Result {
		object := corev1.ObjectReference{
			APIVersion: apiVersion, Kind: string(cluster.DestinationRules),
			Namespace: rule.Namespace, Name: rule.Name, UID: types.UID(rule.UID),
		}
		return Result{object, s.Evaluator.DestinationRule(rule, nil, s.options(rule.Namespace))}
	})
}

// Workloads lists the workloads from the API server, as the view does not hold them, and checks them.
func (s Sweep) Workloads(ctx context.Context) ([]Result, error) {
	var results []Result
	err := live.EachWorkload(ctx, s.API, s.Namespace, func(w *workload.Workload) {
		findings := s.Evaluator.Workload(w, nil, s.options(w.Namespace))
		// The copies let go of the page that the workload came in.
		for i := range findings {
			findings[i].Fault.Subject = strings.Clone(findings[i].Fault.Subject)
		}
		object := corev1.ObjectReference{
			APIVersion: w.Kind.APIVersion(), Kind: w.Kind.Name,
			Namespace: strings.Clone(w.Namespace), Name: strings.Clone(w.Name), UID: types.UID(strings.Clone(w.UID)),
		}
		results = append(results, Result{object, findings})
	})
	return results, err
}

func (s Sweep) options(namespace string) policies.Options {
	labels, _ := s.View.Namespace(namespace)
	return policies.Options{Namespace: labels, Stored: true, MaxDenials: s.MaxPerCheck, MaxWarnings: s.MaxPerCheck}
}

// State checks the mesh's ConfigMap, the Namespaces and the Services. It returns only those with findings.
func (s Sweep) State() []Result {
	var results []Result
	check := func(kind cluster.Kind, key cluster.Key, object corev1.ObjectReference) {
		if findings := s.Evaluator.State(kind, key, s.options(object.Namespace)); len(findings) > 0 {
			object.APIVersion, object.Name = "v1", key.Name
			results = append(results, Result{object, findings})
		}
	}
	mesh := s.View.MeshConfigMap()
	check(cluster.MeshConfig, mesh, corev1.ObjectReference{Kind: "ConfigMap", Namespace: mesh.Namespace})
	for _, namespace := range s.View.NamespaceNames() {
		if s.Namespace != "" && namespace != s.Namespace {
			continue
		}
		// A Namespace's Events are kept in it.
		itself := corev1.ObjectReference{Kind: "Namespace", Namespace: namespace}
		check(cluster.Namespaces, cluster.Key{Name: namespace}, itself)
		for _, key := range s.View.ServiceKeys(namespace) {
			uid := s.View.ServiceMetadata(key).UID
			check(cluster.Services, key, corev1.ObjectReference{Kind: "Service", Namespace: namespace, UID: uid})
		}
	}
	return results
}
