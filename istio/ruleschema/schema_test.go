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
		agree(t, version.Name+" spec", root().fields["spec"], version.Schema.OpenAPIV3Schema.Properties["spec"])
	}
}

func agree(t *testing.T, path string, ours *schema, theirs apiextensions.JSONSchemaProps) {
	types := map[kind]string{object: "object", list: "array", text: "string", duration: "string", boolean: "boolean", whole: "integer", number: "number"}
	switch diff := cmp.Diff(slices.Sorted(maps.Keys(theirs.Properties)), slices.Sorted(maps.Keys(ours.fields))); {
	case types[ours.kind] != theirs.Type:
		t.Errorf("%s is %s, and in the CRD %s", path, ours.kind, theirs.Type)
	case diff != "":
		t.Errorf("%s (-CRD +ours):\n%s", path, diff)
	case ours.kind == list:
		agree(t, path+"[]", ours.each, *theirs.Items.Schema)
	case ours.each != nil:
		agree(t, path+".*", ours.each, *theirs.AdditionalProperties.Schema)
	default:
		for name, field := range ours.fields {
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
		if differences.Templated != "" {
			got = append(got, "template at "+differences.Templated)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", rule, diff)
		}
	}
}
