package ruleschema

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/internal/strict"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

// The CRD decides what the API server drops, and the descriptors only stand in for it.
func TestDescriptorsAgreeWithIstiosCRD(t *testing.T) {
	module, err := controlplane.ModuleDir(t.Context(), "istio.io/api")
	if err != nil {
		t.Fatal(err)
	}
	var crd apiextensions.CustomResourceDefinition
	for _, object := range manifest.Read([]string{filepath.Join(module, "kubernetes")}, nil).Objects {
		if object.Name == "destinationrules.networking.istio.io" {
			err = yaml.Unmarshal([]byte(object.JSON), &crd)
		}
	}
	if err != nil || len(crd.Spec.Versions) == 0 {
		t.Fatalf("no CRD: %v", err)
	}
	for _, version := range crd.Spec.Versions {
		agree(t, version.Name+" spec", root().Fields["spec"], version.Schema.OpenAPIV3Schema.Properties["spec"])
	}
}

func agree(t *testing.T, path string, ours *strict.Schema, theirs apiextensions.JSONSchemaProps) {
	types := map[strict.Kind]string{
		strict.Object: "object", strict.List: "array", strict.Text: "string", strict.Duration: "string",
		strict.Boolean: "boolean", strict.Whole: "integer", strict.Number: "number",
	}
	switch diff := cmp.Diff(slices.Sorted(maps.Keys(theirs.Properties)), slices.Sorted(maps.Keys(ours.Fields))); {
	case types[ours.Kind] != theirs.Type:
		t.Errorf("%s is %s, and in the CRD %s", path, ours.Kind, theirs.Type)
	case diff != "":
		t.Errorf("%s (-CRD +ours):\n%s", path, diff)
	case ours.Kind == strict.List:
		agree(t, path+"[]", ours.Each, *theirs.Items.Schema)
	case ours.Each != nil:
		agree(t, path+".*", ours.Each, *theirs.AdditionalProperties.Schema)
	default:
		for name, field := range ours.Fields {
			agree(t, path+"."+name, field, theirs.Properties[name])
		}
	}
}

func TestCompare(t *testing.T) {
	for rule, want := range map[string][]string{
		`{spec: {host: a, trafficPolicy: null}, status: {a: 1}, metadata: {annotations: {a: "{{ b }}"}}}`: nil,

		`spec: {trafficPolicy: {outlierDetecton: {}}}`:                  {`spec.trafficPolicy.outlierDetecton: Did you mean "outlierDetection"?`},
		`spec: {traffic_policy: {}}`:                                    {`spec["traffic_policy"]: Did you mean "trafficPolicy"?`},
		`spec: {trafficPolicy: {loadbalancer: null}}`:                   {`spec.trafficPolicy.loadbalancer: Did you mean "loadBalancer"?`},
		`spec: {trafficPolicy: {localityLbSetting: {}}}`:                {`spec.trafficPolicy.localityLbSetting: It belongs in spec.trafficPolicy.loadBalancer.`},
		`spec: {trafficPolicy: {localityLbSettings: {}}}`:               {`spec.trafficPolicy.localityLbSettings: Did you mean "localityLbSetting", in spec.trafficPolicy.loadBalancer?`},
		`spec: {subsets: [{}, {outlierDetection: {}}]}`:                 {`spec.subsets[1].outlierDetection: It belongs in spec.subsets[1].trafficPolicy.`},
		`spec: {trafficPolicy: {loadBalancer: {enabled: true}}}`:        {`spec.trafficPolicy.loadBalancer.enabled: It belongs in spec.trafficPolicy.loadBalancer.localityLbSetting.`},
		`spec: {trafficPolicy: {subsets: []}}`:                          {`spec.trafficPolicy.subsets: It belongs in spec.`},
		`trafficPolicy: {}`:                                             {`trafficPolicy: It belongs in spec.`},
		`metadata: {spec: {}, label: {}}`:                               {`metadata.label: Did you mean "labels"?`, `metadata.spec: It belongs at the top level.`},
		`spec: {workloadSelector: {"\e[2J": 1}}`:                        {`spec.workloadSelector["\x1b[2J"]: The fields here are matchLabels.`},
		`metadata: {annotations: {a/b: 20}}`:                            {`metadata.annotations["a/b"] must be a string: put it in quotes`},
		`spec: {subsets: {name: a}, exportTo: [[]]}`:                    {`spec.exportTo[0] must be a string`, `spec.subsets must be a list`},
		`spec: {trafficPolicy: {outlierDetection: {interval: 5}}}`:      {`spec.trafficPolicy.outlierDetection.interval must be a duration such as "30s"`},
		`spec: {trafficPolicy: {portLevelSettings: [{port: "8080"}]}}`:  {`spec.trafficPolicy.portLevelSettings[0].port must be an object, not the text "8080"`},
		`spec: {trafficPolicy: {tunnel: {targetPort: 80.5}}}`:           {`spec.trafficPolicy.tunnel.targetPort must be a whole number`},
		`spec: {trafficPolicy: {tunnel: {targetPort: "{{ .Port }}"}}}`:  {`template at spec.trafficPolicy.tunnel.targetPort`},
		`spec: {workloadSelector: {matchLabels: {"{{ .Key }}": web }}}`: {`template at spec.workloadSelector.matchLabels["{{ .Key }}"]`},
	} {
		converted, err := yaml.YAMLToJSON([]byte(rule))
		if err != nil {
			t.Fatal(err)
		}
		differences := Compare(string(converted))
		var got []string
		for _, field := range differences.Unknown {
			got = append(got, field.Path+": "+field.Fix)
		}
		for _, fault := range differences.Mistyped {
			got = append(got, fault.Error())
		}
		for _, path := range differences.Templated {
			got = append(got, "template at "+path)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", rule, diff)
		}
	}
}
