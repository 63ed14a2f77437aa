package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func object(apiVersion, kind, metadata, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {%s}, spec: {%s}}\n", apiVersion, kind, metadata, spec)
}

func rule(metadata, spec string) string {
	return object("networking.istio.io/v1", "DestinationRule", metadata, spec)
}

func node(zone string) string {
	return object("v1", "Node", "name: "+zone+", labels: {topology.kubernetes.io/region: eu, topology.kubernetes.io/zone: "+zone+"}", "")
}

// pods puts one pod on the node of each letter in zones.
func pods(app, version, zones string) string {
	var all strings.Builder
	for i, zone := range zones {
		all.WriteString(object("v1", "Pod", fmt.Sprintf("name: %s%s-%d, labels: {app: %[1]s, version: %[2]q}", app, version, i), "nodeName: "+string(zone)))
	}
	return all.String()
}

func service(name, spec, zones string) string {
	return object("v1", "Service", "name: "+name, "selector: {app: "+name+"}, ports: [{port: 80}], "+spec) + pods(name, "", zones)
}

// base has three zones, and a caller in each that is behind no Service.
var base = node("a") + node("b") + node("c") + pods("web", "", "abc")

const (
	// byWeb makes the demand even, whatever other pods there are.
	byWeb    = "name: r, annotations: {zonewarden.io/callers: app=web}"
	failover = "trafficPolicy: {outlierDetection: {}}"
	ownZone  = `trafficPolicy: {loadBalancer: {localityLbSetting: {distribute: [
  {from: eu/a/*, to: {eu/a/*: 100}}, {from: "*", to: {eu/b/*: 50, eu/c/*: 50}}]}}}`
	versions = "subsets: [{name: v1, labels: {version: v1}}, {name: v2, labels: {version: v2}}]"
)

func run(objects string, args ...string) (string, error) {
	command := Command()
	var out bytes.Buffer
	command.SetIn(strings.NewReader(objects))
	command.SetOut(&out)
	command.SetErr(&out)
	command.SilenceUsage, command.SilenceErrors = true, true
	command.SetArgs(append([]string{"-f", "-"}, args...))
	err := command.Execute()
	return out.String(), err
}

func output(tb testing.TB, objects string, args ...string) string {
	tb.Helper()
	out, err := run(objects, args...)
	if err != nil {
		tb.Fatal(err, out)
	}
	return out
}

func reportOf(t *testing.T, objects string, args ...string) (r Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(output(t, objects, append(args, "-o", "json")...)), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAServicesLine(t *testing.T) {
	const labelled = byWeb + ", labels: {zonewarden.io/balance: enabled}"
	for name, test := range map[string]struct {
		objects string
		// want is the share that crosses today, with the label and with placement; the hottest load;
		// the next step; and the zones that it needs.
		want string
	}{
		"no rule":          {service("s", "", "abc"), "66.7% 0% 0% 1.00x label/Saving []"},
		"local already":    {service("s", "", "abc") + rule(byWeb, "host: s, "+failover), "0% 0% 0% 1.00x none/Local []"},
		"balanced":         {service("s", "", "abc") + rule(labelled, "host: s, "+failover), "0% 0% 0% 1.00x none/Balanced []"},
		"a hot pod":        {service("s", "", "abbbbcccc") + rule(byWeb, "host: s, "+failover), "0% 22% 0% 3.00x label/Overload []"},
		"no weights yet":   {service("s", "", "abbbbcccc") + rule(labelled, "host: s, "+failover), "0% 22% 0% 3.00x configure/Behind []"},
		"one zone":         {service("s", "", "ccc") + rule(byWeb, "host: s, "+failover), "66.7% 66.7% 0% 1.00x place/Placement [eu/c]"},
		"one pod":          {service("s", "", "c") + rule(byWeb, "host: s, "+failover), "66.7% 66.7% 66.7% 1.00x none/NoGain [eu/c]"},
		"no pod":           {service("s", "", ""), "- - - - none/NoReadyPod []"},
		"fixed weights":    {service("s", "", "abc") + rule(byWeb, "host: s, "+ownZone), "33.3% 33.3% 33.3% 1.00x fix/Invalid [eu/a]"},
		"headless":         {service("s", "clusterIP: None", "abc") + rule(byWeb, "host: s, "+failover), "66.7% 66.7% 66.7% 1.00x none/Headless []"},
		"unknown nodes":    {service("s", "", "pqr"), "- - - 1.00x none/NoRegion []"},
		"a subset's zone":  {service("s", "", "") + pods("s", "v1", "bc") + pods("s", "v2", "a") + rule(byWeb, "host: s, "+versions+", "+failover), "0% 0% 0% 1.00x none/Local [eu/a]"},
		"an unused subset": {service("s", "", "") + pods("s", "v1", "abc") + rule(byWeb, "host: s, "+versions+", "+failover), "0% 0% 0% 1.00x none/Local []"},
	} {
		t.Run(name, func(t *testing.T) {
			s := reportOf(t, base+test.objects).Services[0]
			got := fmt.Sprintf("%s %s %s %s %s/%s %v", percentOrUnknown(s.CrossZonePercent), percentOrUnknown(s.BalancedCrossZonePercent),
				percentOrUnknown(s.PlacedCrossZonePercent), load(s.HottestLoad), s.Next.Action, s.Next.Reason, s.FailsWithout)
			if got != test.want {
				t.Errorf("got %s, want %s: %s", got, test.want, s.Next.Detail)
			}
		})
	}
}

func TestWithoutPrometheusItRanksByPodsAndNamesNoCost(t *testing.T) {
	objects := base + service("few", "", "abc") + service("many", "", "aabbcc") + service("alias", "type: ExternalName, externalName: example.com", "")
	r := reportOf(t, objects)
	if len(r.Services) != 2 || r.Services[0].Name != "many" || r.Services[0].DemandBasis != "guess" {
		t.Errorf("got %+v", r.Services)
	}
	for _, format := range []string{"text", "json", "html"} {
		out := output(t, objects, "-o", format)
		if strings.Contains(out, "$") || strings.Contains(out, "monthly") || !strings.Contains(out, "Without --prometheus") || !strings.Contains(out, "(a guess)") {
			t.Errorf("%s: %s", format, out)
		}
	}
}

func TestAClusterWithNoZonesGetsNoFigure(t *testing.T) {
	objects := object("v1", "Node", "name: a", "") + service("s", "", "aa") + rule("name: r", "host: s, "+failover)
	for _, input := range []string{objects, ""} {
		if r := reportOf(t, input); r.Totals.CrossZonePercent != nil || !strings.Contains(r.Notes[0], "No node") {
			t.Errorf("got %+v", r)
		}
		if page := output(t, input, "-o", "html"); !strings.Contains(page, "No traffic between known zones") {
			t.Error(page)
		}
	}
}

func TestADrainIsNamed(t *testing.T) {
	drained := rule("name: r, labels: {zonewarden.io/balance: enabled}, annotations: {zonewarden.io/drain: b}", "host: s, "+failover)
	objects := base + service("s", "", "abc") + drained
	if diff := cmp.Diff([]string{"eu/b"}, reportOf(t, objects).Services[0].Drained); diff != "" {
		t.Error(diff)
	}
	for _, format := range []string{"text", "html"} {
		if out := output(t, objects, "-o", format); !strings.Contains(out, "eu/b is drained for 1 service") {
			t.Error(out)
		}
	}
}

func TestANamespaceNarrowsIt(t *testing.T) {
	objects := base + object("v1", "Service", "name: here, namespace: shop", "") + object("v1", "Service", "name: there, namespace: other", "")
	if r := reportOf(t, objects, "-n", "other"); len(r.Services) != 1 || r.Services[0].Name != "there" {
		t.Errorf("got %+v", r.Services)
	}
}

func fleet(services int) string {
	var objects strings.Builder
	objects.WriteString(base)
	for i := range services {
		objects.WriteString(service(fmt.Sprintf("a-service-with-quite-a-long-name-%d", i), "", []string{"aabbcc", "a", "abbbccc"}[i%3]))
	}
	return objects.String()
}

func TestTheTextFitsATerminal(t *testing.T) {
	lines := strings.Split(output(t, fleet(200)), "\n")
	for _, line := range lines {
		if utf8.RuneCountInString(line) > width {
			t.Errorf("too wide: %s", line)
		}
	}
	if len(lines) > 60 {
		t.Errorf("%d lines", len(lines))
	}
	if all := output(t, fleet(200), "--top", "0"); strings.Count(all, "\na-service-with-quite-a-long-name-") != 200 {
		t.Error(all)
	}
}

func TestControlCharactersStayText(t *testing.T) {
	objects := object("networking.istio.io/v1", "ServiceEntry", "name: e", `hosts: ["\e[2J"], resolution: STATIC, endpoints: [{address: a, locality: "eu/\e[2J"}]`)
	for _, format := range []string{"text", "json", "html"} {
		if out := output(t, objects, "-o", format); strings.Contains(out, "\x1b") || !strings.Contains(out, "[2J") {
			t.Errorf("%s: %q", format, out)
		}
	}
}

func TestBadInput(t *testing.T) {
	for want, args := range map[string][]string{
		"such as 30m":                {"--window", "yesterday"},
		"1s or more":                 {"--window", "0s"},
		"must be above 0":            {"--price-per-gib", "NaN"},
		"--top must be":              {"--top", "-1"},
		"must start with http":       {"--prometheus", "localhost:9090"},
		"needs --prometheus":         {"--prometheus-token-file", "token"},
		"with 1 error in the input":  {"-f", "missing.yaml"},
		"the bearer token or the CA": {"--prometheus", "https://127.0.0.1:1", "--prometheus-ca-file", "missing"},
	} {
		if _, err := run(base, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", args, err, want)
		}
	}
}

func BenchmarkReport(b *testing.B) {
	for _, services := range []int{10, 2000} {
		objects := fleet(services)
		b.Run(fmt.Sprint(services, " services"), func(b *testing.B) {
			for b.Loop() {
				output(b, objects, "-o", "html")
			}
		})
	}
}
