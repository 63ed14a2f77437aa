package neighbours

import (
	"strings"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	"github.com/tidwall/sjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

// TestFluxAndArgoRollouts tells one story, so each part starts from the state that the one before has left.
func TestFluxAndArgoRollouts(t *testing.T) {
	t.Parallel()
	s := newSite(t, controlplane.Options{})
	s.must(s.release.Install(t.Context(), values))
	flux := ssa.NewResourceManager(s.Client, nil, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	// reconcile applies a stage as a Kustomization does, and returns what it did to each kind.
	reconcile := func(manifests ...string) (map[string]ssa.Action, error) {
		var objects []*unstructured.Unstructured
		for _, manifest := range manifests {
			objects = append(objects, s.object(manifest))
		}
		changes, err := flux.ApplyAll(t.Context(), objects, ssa.DefaultApplyOptions())
		if err != nil {
			return nil, err
		}
		actions := map[string]ssa.Action{}
		for _, entry := range changes.Entries {
			actions[entry.ObjMetadata.GroupKind.Kind] = entry.Action
		}
		return actions, nil
	}
	expectNoDrift := func(manifests ...string) {
		t.Helper()
		actions, err := reconcile(manifests...)
		s.must(err)
		if actions["DestinationRule"] != ssa.UnchangedAction || actions["Deployment"] != ssa.UnchangedAction {
			t.Errorf("Flux saw drift: %v", actions)
		}
	}

	_, err := reconcile(webRule, webDeployment)
	s.must(err)
	s.awaitRows("web", 3)
	expectNoDrift(webRule, webDeployment)

	// A canary whose one pod is in a zone that the last one had none in.
	onlyC := controlplane.Layout{"eu/c": 1}
	s.setPods("web", "v3", onlyC)
	s.switchCanary("v3")
	s.must(stranded(s.rule("web"), "canary", onlyC))
	s.switchCanary("v2")
	s.awaitRows("web", 3)

	s.release.Stop()
	s.switchCanary("v3")
	s.must(stranded(s.rule("web"), "canary", onlyC))
	// The abort.
	s.switchCanary("v1")
	s.must(stranded(s.rule("web"), "canary", versions["v1"]))

	fixed := strings.Replace(webDeployment, "front:1", "front:2", 1)
	actions, err := reconcile(webRule, fixed)
	if err != nil || actions["Deployment"] != ssa.ConfiguredAction {
		t.Errorf("in an outage, Flux did %v: %v", actions, err)
	}
	s.must(stranded(s.rule("web"), "canary", versions["v2"]))
	if _, err := reconcile(withoutOutlierDetection); err == nil {
		t.Error("in an outage, Flux could apply a new fault")
	}

	s.must(s.release.Sync(t.Context()))
	s.awaitRows("web", 3)
	expectNoDrift(webRule, fixed)
}

var withoutOutlierDetection = strings.Replace(webRule, "outlierDetection: {consecutive5xxErrors: 5, maxEjectionPercent: 100}", "", 1)

// switchCanary replays the write of Argo Rollouts 1.10, whose packages do not build with our Kubernetes libraries: it
// reads the rule, changes a subset's label, adds its annotation, and updates the whole object through v1alpha3.
func (s *site) switchCanary(version string) {
	s.Helper()
	s.eventually(func() error {
		text := s.kubectl("get", "destinationrules.v1alpha3.networking.istio.io", "web", "-n", "shop", "-o", "json", "--show-managed-fields")
		text, err := sjson.Set(text, "spec.subsets.1.labels.version", version)
		s.must(err)
		text, err = sjson.Set(text, `metadata.annotations.argo-rollouts\.argoproj\.io/managed-by-rollouts`, "web")
		s.must(err)
		err = s.Client.Update(s.Context(), s.object(text), client.FieldOwner("rollouts-controller"))
		if !apierrors.IsConflict(err) {
			s.must(err)
		}
		return err
	})
}
