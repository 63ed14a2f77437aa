package chart_test

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/policies"
)

func renderedConfig(t *testing.T, values string) (text []byte, parsed config.Config) {
	t.Helper()
	text = []byte(find[corev1.ConfigMap](t, render(t, values), "ConfigMap").Data["config.yaml"])
	parsed, err := config.Parse(text)
	must(t, err)
	return text, parsed
}

func TestDefaultsAreTheBinarys(t *testing.T) {
	want := config.Default()
	want.ExcludedNamespaces = append(want.ExcludedNamespaces, namespace)
	text, _ := renderedConfig(t, `{}`)
	// Over no defaults, so that a key that the chart lacks shows.
	var got config.Config
	must(t, yaml.UnmarshalStrict(text, &got))
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the binary's defaults (-) differ from the chart's (+):\n%s", diff)
	}
}

func TestEveryVariantIsAcceptedAndExcludesItself(t *testing.T) {
	for name, values := range variants {
		if _, parsed := renderedConfig(t, values); !slices.Contains(parsed.ExcludedNamespaces, namespace) {
			t.Errorf("%s: only %s are excluded", name, parsed.ExcludedNamespaces)
		}
	}
}

func TestPrometheusCredentialsAreMountedWhereTheyAreRead(t *testing.T) {
	pod := serverPod(t, variants["everything"]).Spec
	keyAt := map[string]string{}
	for _, mount := range pod.Containers[0].VolumeMounts {
		for _, volume := range pod.Volumes {
			if volume.Name == mount.Name && volume.Secret != nil {
				for _, item := range volume.Secret.Items {
					keyAt[path.Join(mount.MountPath, item.Path)] = volume.Secret.SecretName + "/" + item.Key
				}
			}
		}
	}
	_, parsed := renderedConfig(t, variants["everything"])
	prometheus := parsed.Balancer.Prometheus
	if diff := cmp.Diff(map[string]string{prometheus.BearerTokenFile: "prometheus/bearer", prometheus.CAFile: "prometheus/root"}, keyAt); diff != "" {
		t.Errorf("what is read (-) differs from what is mounted (+):\n%s", diff)
	}
}

func TestSchemaListsEveryRule(t *testing.T) {
	schema, err := os.ReadFile(filepath.Join(chartDir, "values.schema.json"))
	must(t, err)
	var want, got []string
	for _, rule := range policies.Checks() {
		want = append(want, rule.ID)
	}
	for _, id := range gjson.GetBytes(schema, "definitions.ruleId.enum").Array() {
		got = append(got, id.Str)
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the rules (-) differ from definitions.ruleId in values.schema.json (+):\n%s", diff)
	}
}
