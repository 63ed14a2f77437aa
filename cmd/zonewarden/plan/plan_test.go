package plan_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/plan"
)

const (
	skewedYAML = "localities:\n  eu/a: {endpoints: 1, demand: 300}\n  eu/b: {endpoints: 4, demand: 300}\n"
	skewedJSON = `{"localities": {"eu/a": {"endpoints": 1, "demand": 300}, "eu/b": {"endpoints": 4, "demand": 3e2}}}`
	skewedLine = `{"mode":"distribute","distribute":[{"from":"eu/a/*","to":{"eu/a/*":47,"eu/b/*":53}},` +
		`{"from":"eu/b/*","to":{"eu/a/*":1,"eu/b/*":99}},{"from":"*","to":{"*":100}}],"localPercent":73,"hottestLoad":1.2}` + "\n"
	failoverLine = `{"mode":"failover","distribute":[],"localPercent":100,"hottestLoad":2.5}` + "\n"
)

func run(input, format string) (string, error) {
	var out strings.Builder
	err := plan.Run(strings.NewReader(input), &out, format)
	return out.String(), err
}

func TestJSONOutput(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(skewedYAML)
	if err != nil {
		t.Fatal(err)
	}
	twice := skewedLine + skewedLine
	for name, test := range map[string]struct{ input, want string }{
		"YAML":                  {skewedYAML, skewedLine},
		"JSON":                  {skewedJSON, skewedLine},
		"JSON indented by tabs": {"{\n\t" + strings.ReplaceAll(skewedJSON[1:], " ", "\n\t"), skewedLine},
		"JSON, slashes escaped": {strings.ReplaceAll(skewedJSON, "/", `\/`), skewedLine},
		"YAML stream":           {"---\n" + skewedYAML + "---\n# nothing\n---\n" + skewedYAML + "---\n", twice},
		"JSON lines":            {skewedJSON + "\r\n\r\n" + skewedJSON + "\r\n", twice},
		"JSON with no break":    {skewedJSON + skewedJSON, twice},
		"JSON and then YAML":    {skewedJSON + "\n---\n" + skewedYAML, twice},
		"byte order mark, CRLF": {"\uFEFF" + strings.ReplaceAll(skewedYAML, "\n", "\r\n"), skewedLine},
		"UTF-16":                {utf16, skewedLine},
		"aliases and spellings": {"localities: {eu/b: {endpoints: 4.0, demand: &d 300.0}, eu/a: {endpoints: 1, demand: *d, drain: false}}", skewedLine},
		"a leading zero":        {"maxOverloadPercent: 020\n" + skewedYAML, skewedLine},
		"a wide cap":            {"maxOverloadPercent: 150\n" + skewedYAML, failoverLine},
		"a rate":                {"maxRatePerEndpoint: 300\n" + skewedYAML, failoverLine},
		"settings end with ---": {"maxOverloadPercent: 150\n" + skewedYAML + "---\n" + skewedYAML, failoverLine + skewedLine},
		"no endpoints":          {"localities: {eu/a: {demand: 1}}", `{"mode":"failover","distribute":[],"localPercent":0,"hottestLoad":0}` + "\n"},
		"drain": {
			"localities: {eu/a: {endpoints: 1, demand: 1, drain: true}, eu/b: {endpoints: 1}}",
			`{"mode":"distribute","distribute":[{"from":"eu/a/*","to":{"eu/b/*":100}},{"from":"eu/b/*","to":{"eu/b/*":100}},` +
				`{"from":"*","to":{"*":100}}],"localPercent":0,"hottestLoad":2}` + "\n",
		},
	} {
		if got, err := run(test.input, "json"); err != nil || got != test.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, test.want)
		}
	}
}

func manyZones(count int) string {
	var text strings.Builder
	text.WriteString("localities:\n")
	for i := range count {
		fmt.Fprintf(&text, "  eu/z%d: {endpoints: %d, demand: %d}\n", i, 1+i*7%10, 1+i*3%10)
	}
	return text.String()
}

func TestBadInput(t *testing.T) {
	const inZone = `document 1: stdin:1: localities["eu/a"]`
	for _, test := range []struct{ input, want string }{
		{"# nothing\n", "the input holds no document"},
		{strings.Repeat(" ", 64<<20+1), "is over the limit of 64 MiB"},
		{"[1]", "document 1: stdin:1: must be an object"},
		{"localities: {}", "document 1: stdin:1: needs localities"},
		{"localities: [", "document 1: stdin:1: invalid YAML"},
		{skewedYAML + "---\nmaxOverload: 5", "document 2: stdin:5: maxOverload is an unknown field"},
		{skewedJSON + "\n\n" + `{"localities":` + "\n" + `{"a": {}}}`, `document 2: stdin:4: localities.a is misnamed: a name is region/zone`},
		{skewedJSON + "\n{oops}", "document 2: stdin:2: oops is an unknown field"},
		{skewedJSON + "\n{oops", "document 2: stdin:2: invalid JSON: invalid character"},
		{`{"localities": {"eu/a": {}, "eu/a": {}}}`, inZone + " appears twice"},
		{`{"localities": {"eu/a": {"demand": {"rps": 1}}}}`, inZone + ".demand must be a number"},
		{`{"localities": {"eu/a": {"demand": "1"}}}`, `not the text "1"`},
		{`{"localities": {"eu/a": {"demand": 1e999}}}`, inZone + ".demand must be a number"},
		{`{"localities": {"eu/a": {"drain": null}}}`, inZone + ".drain has no value"},
		{`{"localities": []}`, "localities must be an object"},
		{skewedYAML + "  eu/a: {}", `stdin:4: localities["eu/a"] appears twice`},
		{"maxOverloadPercent: 20%", `maxOverloadPercent must be a number, not the text "20%"`},
		{"maxOverloadPercent: 0.2", "maxOverloadPercent must be a whole number from 0 to 1000"},
		{"maxRatePerEndpoint: 0", `maxRatePerEndpoint must be above 0`},
		{"localities: {eu/a: 4}", inZone + " must be an object"},
		{"localities: {eu/a: {pods: 1}}", inZone + ".pods is an unknown field. The fields here are endpoints, demand, drain."},
		{"localities: {eu/a: {endpoints: -1}}", inZone + ".endpoints must be a whole number from 0 to 1000000000"},
		{"localities: {eu/a: {endpoints: 1e10}}", inZone + `.endpoints must be a whole number`},
		{"localities: {eu/a: {endpoints: }}", inZone + ".endpoints has no value"},
		{"localities: {eu/a: {demand: .nan}}", inZone + `.demand must be a number, not the text ".nan"`},
		{"localities: {eu/a: {demand: .inf}}", `not the text ".inf"`},
		{"localities: {eu/a: {demand: -0.5}}", inZone + ".demand must be a number from 0 to 1e+18"},
		{"localities: {eu/a: {demand: '3'}}", `not the text "3"`},
		{"localities: {eu/a: {demand: 1,200}}", inZone + ".200 is an unknown field"},
		{"localities: {eu/a: {drain: yes}}", `.drain must be true or false, not the text "yes"`},
		{"localities: {eu/a/*: {}}", "a name cannot hold a *"},
		{"localities: {eu//a: {}}", "a name is region/zone"},
		{"localities: {eu/a/: {}}", "a name is region/zone"},
		{"localities: {eu/a/b/c: {}}", "a name is region/zone"},
		{"localities: {eu/\xff: {}}", "unprintable"},
		{`localities: {"eu/\e[2J": {}}`, `"eu/\x1b[2J"] is misnamed: a name cannot hold`},
		{"localities: {eu/" + strings.Repeat("a", 253) + ": {}}", "longer than 255 bytes"},
		{"localities: {eu/a/1: {}, eu/a: {}}", `"eu/a" contains "eu/a/1"`},
		{"&a {localities: *a}", "contains itself"},
		{manyZones(1001), "holds more than 1000 localities"},
	} {
		if _, err := run(test.input, "json"); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60q: got %v, want %s", test.input, err, test.want)
		}
	}
}

func TestPlansBeforeABadDocumentArePrinted(t *testing.T) {
	if got, err := run(skewedYAML+"---\nbad: 1\n---\n"+skewedYAML, "json"); err == nil || got != skewedLine {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestUnknownFormat(t *testing.T) {
	if _, err := run(skewedYAML, "xml"); err == nil || !strings.Contains(err.Error(), "use text or json") {
		t.Errorf("got %v", err)
	}
}

func TestTextOutput(t *testing.T) {
	got, err := run(skewedYAML+"  eu/c: {endpoints: 4, demand: 300}\n", "text")
	if err != nil {
		t.Fatal(err)
	}
	const want = `Mode distribute: these weights hold each endpoint to 20% over its region's mean.

LOCALITY  ENDPOINTS  DEMAND  LOAD   TO eu/a  TO eu/b  TO eu/c
eu/a      1          300     1.20x  38%      31%      31%
eu/b      4          300     0.98x  1%       98%      1%
eu/c      4          300     0.98x  1%       1%       98%

SCHEME            LOCAL   HOTTEST LOAD
this plan         78.0%   1.20x
even spread       33.3%   1.00x
Istio failover    100.0%  3.00x
Envoy zone-aware  77.8%   1.00x
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTextExplainsUnusualPlans(t *testing.T) {
	for input, want := range map[string]string{
		"localities: {eu/a: {demand: 1}}":                                 "every call fails",
		"localities: {eu/a: {endpoints: 1}}":                              "taken to follow the endpoints",
		"maxRatePerEndpoint: 300\n" + skewedYAML:                          "Mode failover: with no weights, Istio holds each endpoint to a rate of 300.",
		"maxRatePerEndpoint: 100\n" + skewedYAML:                          "Demand is more than all endpoints can take at 100 each.",
		"maxOverloadPercent: 0\n" + skewedYAML + "  eu/c: {endpoints: 2}": "found no whole percents that hold each endpoint to 0%",
		skewedYAML + "  us/a: {endpoints: 5}":                             "the hottest has 1.19x",
		skewedYAML + "---\n" + skewedYAML:                                 "\n--- document 2\n",
		manyZones(9):                                                      "eu/z1 98%",
	} {
		if got, err := run(input, "text"); err != nil || !strings.Contains(got, want) {
			t.Errorf("%q: want %q, got %v:\n%s", input, want, err, got)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for _, input := range []struct{ name, text string }{
		{"yaml/documents=1000", strings.Repeat("---\n"+manyZones(3), 1000)},
		{"yaml/documents=10000", strings.Repeat("---\n"+manyZones(3), 10000)},
		{"jsonl/documents=10000", strings.Repeat(skewedJSON+"\n", 10000)},
		{"yaml/localities=100", manyZones(100)},
		{"yaml/localities=1000", manyZones(1000)},
	} {
		for _, format := range plan.Formats {
			b.Run(input.name+"/output="+format, func(b *testing.B) {
				for b.Loop() {
					if err := plan.Run(strings.NewReader(input.text), io.Discard, format); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func FuzzRun(f *testing.F) {
	f.Add(skewedYAML + "  us/a/1: {endpoints: 2, drain: true}\nmaxRatePerEndpoint: 50\nmaxOverloadPercent: 3\n")
	f.Add(skewedJSON + "\n" + skewedJSON)
	f.Fuzz(func(t *testing.T, input string) {
		for _, format := range plan.Formats {
			got, err := run(input, format)
			if err != nil {
				got += err.Error()
			}
			if strings.ContainsAny(got, "\x00\x07\x08\x1b\r\u009b") {
				t.Errorf("a control character reached the output: %q", got)
			}
		}
	})
}
