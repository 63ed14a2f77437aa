package cli_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/findings"
	"github.com/zonewarden/zonewarden/policies"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

var casesFile = controlplane.RepoPath("policies", "testdata", "cases.yaml")

func readObjects(t *testing.T, path string) []*manifest.Object {
	t.Helper()
	set := manifest.Read([]string{path}, nil)
	if len(set.Problems) > 0 || len(set.Objects) == 0 {
		t.Fatalf("%s: %+v", path, set)
	}
	return set.Objects
}

func TestCheckGivesEachCaseItsVerdict(t *testing.T) {
	found := summary(t, zonewarden(t, "", "check", "-o", "json", casesFile))
	for _, object := range readObjects(t, casesFile) {
		var want []string
		for _, severity := range []string{"deny", "warn"} {
			listed := gjson.Get(object.JSON, "metadata.annotations.expect/"+severity).Str
			for id := range strings.FieldsSeq(strings.ReplaceAll(listed, ",", " ")) {
				want = append(want, object.Name+" "+id+" "+severity)
			}
		}
		got := slices.DeleteFunc(slices.Clone(found), func(line string) bool { return !strings.HasPrefix(line, object.Name+" ") })
		if slices.Sort(want); !slices.Equal(want, got) {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}

// warnings collects what the API server attaches to its answers.
type warnings []string

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

var findingLine = regexp.MustCompile(`(?m)\[[a-z-]+\] (?:spec|metadata).*$`)

// admit returns the findings of a dry run, or the error of an object that Istio's CRD refuses
// before any validating webhook sees it.
func admit(t *testing.T, object *manifest.Object) ([]string, error) {
	t.Helper()
	var warned warnings
	config := rest.CopyConfig(cluster.Config)
	config.WarningHandlerWithContext = &warned
	api, err := dynamic.NewForConfig(config)
	must(t, err)
	var created unstructured.Unstructured
	must(t, created.UnmarshalJSON([]byte(object.JSON)))
	rules := api.Resource(created.GroupVersionKind().GroupVersion().WithResource("destinationrules")).Namespace("default")
	_, err = rules.Create(t.Context(), &created, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsInvalid(err) {
		return nil, err
	}
	if !apierrors.IsForbidden(err) {
		must(t, err)
	}
	var findings []string
	for severity, text := range map[policies.Severity]string{policies.Deny: fmt.Sprint(err), policies.Warn: strings.Join(warned, "\n")} {
		for _, line := range findingLine.FindAllString(text, -1) {
			findings = append(findings, string(severity)+" "+line)
		}
	}
	slices.Sort(findings)
	return findings, nil
}

var omission = regexp.MustCompile(`^(\w+ \[[a-z-]+\] )spec: (\d+) more like this`)

// spellOut replaces each of the webhook's "2 more like this" with as many of check's findings of that rule.
func spellOut(admitted, checked []string) (all []string) {
	for _, line := range admitted {
		match := omission.FindStringSubmatch(line)
		if match == nil {
			all = append(all, line)
			continue
		}
		rest := slices.DeleteFunc(slices.Clone(checked), func(finding string) bool {
			return !strings.HasPrefix(finding, match[1]) || slices.Contains(admitted, finding)
		})
		if strconv.Itoa(len(rest)) != match[2] {
			rest = []string{line}
		}
		all = append(all, rest...)
	}
	slices.Sort(all)
	return all
}

// Both see the same state, in which each host has a Service, and must say the same words.
func TestCheckAndTheWebhookAgree(t *testing.T) {
	objects := readObjects(t, casesFile)
	for _, object := range objects {
		if name, ours := strings.CutSuffix(gjson.Get(object.JSON, "spec.host").Str, ".default.svc.cluster.local"); ours && name != "*" {
			setPods(t, "default", name, controlplane.Layout{"kr/a": 1, "kr/b": 3})
		}
	}
	checked := map[string][]string{}
	for _, f := range decode[findings.Report](t, checkLive(t, cluster.Kubeconfig, "", casesFile)).Findings {
		checked[f.Name] = append(checked[f.Name], fmt.Sprintf("%s [%s] %s: %s", f.Severity, f.Rule, f.Path, f.Message))
	}
	for _, object := range objects {
		t.Run(object.Name, func(t *testing.T) {
			want := slices.Sorted(slices.Values(checked[object.Name]))
			// The webhook's view may be a moment behind.
			must(t, controlplane.Eventually(t.Context(), func() error {
				got, refusal := admit(t, object)
				if refusal != nil && len(want) > 0 && strings.HasPrefix(want[0], "deny") {
					t.Logf("check denies it, and so does the CRD: %v", refusal)
				} else if diff := cmp.Diff(want, spellOut(got, want)); diff != "" || refusal != nil {
					return fmt.Errorf("the CRD's refusal: %s; findings (-check +webhook):\n%s", fmt.Sprint(refusal), diff)
				}
				return nil
			}))
		})
	}
}
