package findings

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/policies"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

const hostile = "\x1b[2J\u009b\u202e\x7f\n[a](b){0}"

var full = Report{
	Findings: []Finding{
		{"weight-sum", policies.Deny, "is 90.", "spec.x", "DestinationRule", "shop", "reviews", "./my rules/a#1.yaml", 12},
		{"black-hole", policies.Warn, "fails.", "spec.y", "DestinationRule", "shop", "stored", "", 0},
		{"weight-sum", policies.Deny, hostile, hostile, "DestinationRule", hostile, hostile, "/" + hostile, 1},
	},
	Errors: []manifest.Problem{{File: "a:b" + hostile, Message: hostile}},
	Notes:  []string{hostile},
	Rules:  3,
}

func written(t *testing.T, r *Report, format string, remarks io.Writer) string {
	t.Helper()
	var out strings.Builder
	must(t, r.Write(&out, remarks, format, "v1.2.3"))
	return out.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestText(t *testing.T) {
	want := `./my rules/a#1.yaml:12: deny [weight-sum] DestinationRule shop/reviews
    spec.x: is 90.
warn [black-hole] DestinationRule shop/stored
    spec.y: fails.

Checked 2 DestinationRules and 1 Deployment: 1 denial, 1 warning.
`
	if diff := cmp.Diff(want, written(t, &Report{Findings: full.Findings[:2], Rules: 2, Deployments: 1}, "text", io.Discard)); diff != "" {
		t.Error(diff)
	}
}

func TestJSON(t *testing.T) {
	if got := written(t, &Report{}, "json", io.Discard); got != "{\n  \"findings\": []\n}\n" {
		t.Errorf("an empty report is %q", got)
	}
	got := strings.Join(strings.Fields(written(t, &Report{Findings: full.Findings[1:2]}, "json", io.Discard)), "")
	want := `{"findings":[{"rule":"black-hole","severity":"warn","message":"fails.","path":"spec.y","kind":"DestinationRule","namespace":"shop","name":"stored","file":"","line":0}]}`
	if got != want {
		t.Errorf("got %s", got)
	}
	var decoded Report
	must(t, json.Unmarshal([]byte(written(t, &full, "json", io.Discard)), &decoded))
	if diff := cmp.Diff(full.Findings, decoded.Findings); diff != "" {
		t.Errorf("escaping changed a value:\n%s", diff)
	}
}

func TestControlCharactersStayText(t *testing.T) {
	for _, format := range Formats {
		var remarks strings.Builder
		out := written(t, &full, format, &remarks) + remarks.String()
		if strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.Contains(out, "\n[a]") {
			t.Errorf("%s: %q", format, out)
		}
	}
}

// oasisSchema compiles the standard's schema, which the go-sarif module carries as a constant.
func oasisSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	module, err := controlplane.ModuleDir(t.Context(), "github.com/owenrumney/go-sarif/v3")
	must(t, err)
	source, err := os.ReadFile(filepath.Join(module, "pkg/report/v210/sarif/schema.go"))
	must(t, err)
	text := string(source)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text[strings.Index(text, "`")+1 : strings.LastIndex(text, "`")]))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(t, compiler.AddResource(sarifSchema, document))
	schema, err := compiler.Compile(sarifSchema)
	must(t, err)
	return schema
}

func TestSARIFMeetsItsSchema(t *testing.T) {
	schema := oasisSchema(t)
	validate := func(text string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		must(t, err)
		return schema.Validate(value)
	}
	must(t, validate(written(t, &Report{}, "sarif", io.Discard)))
	text := written(t, &full, "sarif", io.Discard)
	must(t, validate(text))
	if validate(strings.Replace(text, `"startLine": 12`, `"startLine": 0`, 1)) == nil {
		t.Error("the schema accepts line 0")
	}
}

func TestSARIFAsAnotherReaderSeesIt(t *testing.T) {
	log, err := sarif.FromString(written(t, &full, "sarif", io.Discard))
	must(t, err)
	run := log.Runs[0]
	at := run.Results[0].Locations[0].PhysicalLocation
	if *at.ArtifactLocation.URI != "my%20rules/a%231.yaml" || *at.Region.StartLine != 12 {
		t.Errorf("the place is %s:%d", *at.ArtifactLocation.URI, *at.Region.StartLine)
	}
	if run.Results[0].Level != "error" || run.Results[1].Level != "warning" || *run.Invocations[0].ExecutionSuccessful {
		t.Errorf("levels or outcome are wrong: %+v", run)
	}
	if len(run.Tool.Driver.Rules) != len(policies.Checks()) {
		t.Errorf("%d rules are described", len(run.Tool.Driver.Rules))
	}
	if got, want := *run.Results[2].Message.Text, `\x1b[2J\u009b\u202e\x7f\n[a] (b){{0}}`; !strings.HasSuffix(got, want) {
		t.Errorf("the message is %q, want it to end in %q", got, want)
	}
}

func TestRepeatsAreGroupedAfterTheDenials(t *testing.T) {
	var report Report
	for name := range strings.FieldsSeq("a b c d e f g") {
		report.Findings = append(report.Findings, Finding{"spread-missing", policies.Warn, "is not spread.", "spec", "Deployment", "shop", name, "", 0})
		report.AddChecked("StatefulSet")
	}
	report.Findings = append(report.Findings, full.Findings[0], full.Findings[0])
	report.Sort()
	want := `./my rules/a#1.yaml:12: deny [weight-sum] DestinationRule shop/reviews
    spec.x: is 90.
warn [spread-missing] Deployment shop/a
warn [spread-missing] Deployment shop/b
warn [spread-missing] Deployment shop/c
warn [spread-missing] Deployment shop/d
warn [spread-missing] Deployment shop/e
... and 2 more, which -o json lists
    spec: is not spread.

Checked 0 DestinationRules, 0 Deployments and 7 StatefulSets: 1 denial, 7 warnings.
`
	if diff := cmp.Diff(want, written(t, &report, "text", io.Discard)); diff != "" {
		t.Error(diff)
	}
}
