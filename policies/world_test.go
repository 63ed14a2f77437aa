package policies_test

import (
	"cmp"
	"testing"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/policies"
)

// world is an evaluator over a view that holds the test's manifests.
type world struct {
	testing.TB
	view      *cluster.View
	evaluator *policies.Evaluator
}

func newWorld(t testing.TB, configText string, state ...string) *world {
	t.Helper()
	settings, err := config.Parse([]byte(configText))
	must(t, err)
	view := settings.NewView()
	for _, manifest := range state {
		object := gjson.ParseBytes(toJSON(t, manifest))
		key := cluster.Key{Namespace: object.Get("metadata.namespace").Str, Name: object.Get("metadata.name").Str}
		must(t, view.PutJSON(cluster.Kind(object.Get("kind").Str), key, []byte(object.Raw)))
	}
	if len(state) > 0 {
		view.SetListed(cluster.Services, "")
		view.SetListed(cluster.ServiceEntries, "")
	}
	return &world{t, view, policies.NewEvaluator(settings.Config, view)}
}

// admit returns an object's findings at admission, as "deny [id] path: message". old is "" on creation.
func (w *world) admit(object, old string) []string {
	w.Helper()
	labels, _ := w.view.Namespace("shop")
	options := policies.Options{Namespace: labels}
	if parsed := gjson.ParseBytes(toJSON(w, object)); parsed.Get("kind").Str != "DestinationRule" {
		read, err := workload.KindOf(parsed.Get("apiVersion").Str, parsed.Get("kind").Str).Read(parsed.Raw)
		must(w, err)
		return lines(w.evaluator.Workload(read, nil, options))
	}
	var replaced *destinationrule.Rule
	if old != "" {
		replaced = w.readRule(old)
	}
	return lines(w.evaluator.DestinationRule(w.readRule(object), func() *destinationrule.Rule { return replaced }, options))
}

func (w *world) readRule(manifest string) *destinationrule.Rule {
	w.Helper()
	read, err := weights.ReadStripped(string(toJSON(w, manifest)))
	must(w, err)
	read.Namespace = cmp.Or(read.Namespace, "shop")
	return read
}

func lines(findings []policies.Finding) []string {
	var all []string
	for _, finding := range findings {
		all = append(all, string(finding.Severity)+" "+finding.String())
	}
	return all
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func toJSON(t testing.TB, manifest string) []byte {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(manifest))
	must(t, err)
	return converted
}
