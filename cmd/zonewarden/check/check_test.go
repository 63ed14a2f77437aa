package check

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/findings"
)

func rule(metadata, spec string) string {
	return "{apiVersion: networking.istio.io/v1, kind: DestinationRule, metadata: {" + metadata + "}, spec: {" + spec + "}}"
}

func core(kind, metadata, rest string) string {
	return "{apiVersion: v1, kind: " + kind + ", metadata: {" + metadata + "}, " + rest + "}"
}

const (
	inert    = "host: a, trafficPolicy: {loadBalancer: {localityLbSetting: {}}}"
	failover = "host: a, trafficPolicy: {outlierDetection: {}}"
)

func run(tb testing.TB, configuration, input string) *findings.Report {
	tb.Helper()
	parsed, err := config.Parse([]byte(configuration))
	if err != nil {
		tb.Fatal(err)
	}
	outcome, err := Run(tb.Context(), Request{Config: parsed, Sources: snapshot.Sources{Paths: []string{"-"}, Stdin: strings.NewReader(input), Namespace: "shop"}})
	if err != nil {
		tb.Fatal(err)
	}
	return outcome
}

func TestFiles(t *testing.T) {
	// Document n, counted from 0, is on line 2n+1.
	for name, test := range map[string]struct {
		config    string
		documents []string
		want      []string
	}{
		"overlays of one rule are each checked": {
			documents: []string{rule("name: a", inert), rule("name: a", failover), rule("name: a", inert)},
			want:      []string{"1 deny locality-inert", "5 deny locality-inert"},
		},
		"siblings are state": {
			documents: []string{rule("name: b", failover), rule("name: a", failover), rule("name: c, namespace: web", failover)},
			want:      []string{"1 warn shadowed-rule"},
		},
		"a namespace's mode, wherever it stands": {
			documents: []string{rule("name: a", inert), core("Namespace", "name: shop, labels: {zonewarden.io/mode: warn}", "")},
			want:      []string{"1 warn locality-inert"},
		},
		"the later of two objects counts": {
			documents: []string{rule("name: a", inert), core("Namespace", "name: shop, labels: {zonewarden.io/mode: warn}", ""), core("Namespace", "name: shop", "")},
			want:      []string{"1 deny locality-inert"},
		},
		"an excluded namespace": {
			documents: []string{rule("name: a, namespace: kube-system", inert)},
			want:      []string{"Skipped 1 object in excluded or disabled namespaces."},
		},
		"nothing to check": {want: []string{"Found no DestinationRule or Deployment to check."}},
		"the configuration": {
			config:    "rules: {locality-inert: ignore, unknown-field: warn}",
			documents: []string{rule("name: a", inert+", hosts: []")},
			want:      []string{"1 warn unknown-field"},
		},
		"a Service makes its own namespace known": {
			documents: []string{rule("name: a", failover), rule("name: a, namespace: web", failover), core("Service", "name: other", "")},
			want:      []string{"1 warn unknown-host"},
		},
		"the mesh's ConfigMap": {
			documents: []string{
				rule("name: a", "host: a, trafficPolicy: {outlierDetection: {}, loadBalancer: {consistentHash: {useSourceIp: true}}}"),
				core("ConfigMap", "name: istio, namespace: istio-system", `data: {mesh: "localityLbSetting: {enabled: false}"}`),
			},
		},
		"a typo that hides all locality": {
			documents: []string{rule("name: a", "host: a, trafficPolicy: {outlierDetectoin: {}}")},
			want:      []string{"1 deny unknown-field"},
		},
		"wrong types, with the rest still checked": {
			documents: []string{
				rule("name: a", `host: a, trafficPolicy: {loadBalancer: {localityLbSetting: {enabled: "true"}}}`),
				core("Node", "name: a, labels: {a: 1}", ""),
				"{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: a}",
				rule("name: b", inert),
			},
			want: []string{
				"7 deny locality-inert",
				`stdin:1: DestinationRule "a": spec.trafficPolicy.loadBalancer.localityLbSetting.enabled must be true or false, not the text "true"`,
				`stdin:3: Node "a": metadata.labels must be of type string, not number`,
				`stdin:5: Deployment "a": spec must be an object`,
			},
		},
		"what was meant as a rule is not passed over": {
			documents: []string{
				strings.Replace(rule("name: a", inert), "DestinationRule", "Destinationrule", 1),
				strings.Replace(rule("name: a", inert), "networking.istio.io/", "", 1),
				strings.Replace(rule("name: a", inert), "networking.istio.io", "mesh.example.com", 1),
				rule("name: a", `host: "{{ .Values.host }}"`),
				"{apiVersion: NETWORKING.ISTIO.IO/V1, kind: Ｄｅｓｔｉｎａｔｉｏｎrule}",
			},
			want: []string{
				`stdin:1: Istio has no kind "Destinationrule". Write DestinationRule`,
				`stdin:3: a DestinationRule's apiVersion is networking.istio.io/v1, not "v1"`,
				"stdin:7: is an unrendered template. Check its chart's folder or its rendered output, or --exclude it",
				`stdin:9: Istio has no kind "Ｄｅｓｔｉｎａｔｉｏｎrule". Write DestinationRule`,
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			outcome := run(t, test.config, strings.Join(test.documents, "\n---\n"))
			var got []string
			for _, finding := range outcome.Findings {
				got = append(got, fmt.Sprint(finding.Line, " ", finding.Severity, " ", finding.Rule))
			}
			for _, problem := range outcome.Errors {
				got = append(got, problem.String())
			}
			if diff := cmp.Diff(test.want, append(got, outcome.Notes...)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

const weighted = `---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: r%[1]d
spec:
  host: s%[1]d
  trafficPolicy:
    loadBalancer:
      localityLbSetting:
        distribute:
        - from: eu/a/*
          to:
            eu/a/*: %[2]d
            eu/b/*: 20
`

func TestAFindingHasTheLineOfItsField(t *testing.T) {
	outcome := run(t, "", fmt.Sprintf(weighted, 1, 80)+fmt.Sprintf(weighted, 2, 0))
	lines := map[string]int{}
	for _, finding := range outcome.Findings {
		lines[finding.Rule] = finding.Line
	}
	if diff := cmp.Diff(map[string]int{"weight-sum": 15 + 13, "weight-range": 15 + 14}, lines); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkRun(b *testing.B) {
	for _, rules := range []int{200, 2000, 20000} {
		for name, percent := range map[string]int{"clean": 80, "denied": 70} {
			var input strings.Builder
			for i := range rules {
				fmt.Fprintf(&input, weighted, i, percent)
			}
			b.Run(fmt.Sprint(name, "/", rules), func(b *testing.B) {
				for b.Loop() {
					if err := run(b, "", input.String()).Write(io.Discard, io.Discard, "text", ""); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
