package generate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/balancer/generate"
	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
)

const (
	on       = "labels: {zonewarden.io/balance: enabled}"
	off      = "labels: {zonewarden.io/balance: disabled}"
	ejecting = "trafficPolicy: {outlierDetection: {}}"
	fullName = "web.shop.svc.cluster.local"
	flagger  = "ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, controller: true}]"
	ours     = "istio-system/zonewarden-web.shop"
)

func rule(key, metadata, spec string) string {
	namespace, name, _ := strings.Cut(key, "/")
	return fmt.Sprintf("{kind: DestinationRule, metadata: {namespace: %s, name: %s, %s}, spec: {%s}}", namespace, name, metadata, spec)
}

func service(metadata, spec string) string {
	return "{kind: Service, metadata: {namespace: shop, name: web, " + metadata + "}, spec: {" + spec + "}}"
}

func mesh(config string) string {
	return fmt.Sprintf("{kind: ConfigMap, metadata: {namespace: istio-system, name: istio}, data: {mesh: %q}}", config)
}

// resultWith puts objects over a Service "web" in the labelled namespace "shop".
func resultWith(t *testing.T, objects ...string) generate.Result {
	t.Helper()
	settings, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	view := settings.NewView()
	for _, manifest := range append([]string{"{kind: Namespace, metadata: {name: shop, " + on + "}}", service("", "")}, objects...) {
		text, err := yaml.YAMLToJSON([]byte(manifest))
		if err == nil {
			object := gjson.ParseBytes(text)
			key := cluster.Key{Namespace: object.Get("metadata.namespace").Str, Name: object.Get("metadata.name").Str}
			err = view.PutJSON(cluster.Kind(object.Get("kind").Str), key, text)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	p := &planner.Planner{View: view, Config: settings.Balancer, Policies: &settings.Config}
	return generate.For(p, cluster.Host{Name: fullName, Namespace: "shop"})
}

func TestWhatTheLabelDoes(t *testing.T) {
	const unlabelled = "{kind: Namespace, metadata: {name: shop}}"
	for name, c := range map[string]struct {
		objects []string
		want    string
	}{
		"no rule":                     {nil, "generates " + ours},
		"no label yet":                {[]string{unlabelled}, "would: generates " + ours},
		"the Service's label":         {[]string{unlabelled, service(on, "")}, "generates " + ours},
		"the Service opts out":        {[]string{service(off, "")}, "would: OptedOut"},
		"a private Service":           {[]string{service(`annotations: {networking.istio.io/exportTo: "."}`, "")}, "generates " + ours},
		"a headless Service":          {[]string{service("", "clusterIP: None")}, "Headless"},
		"the root is in mode off":     {[]string{"{kind: Namespace, metadata: {name: istio-system, labels: {zonewarden.io/mode: disabled}}}"}, "generates " + ours},
		"the user's rule":             {[]string{rule("shop/web", "", "host: web, "+ejecting)}, "balances shop/web"},
		"the rule opts out":           {[]string{service(on, ""), rule("shop/web", off, "host: web, "+ejecting)}, "would: OptedOut"},
		"the rule opts in":            {[]string{service(off, ""), rule("shop/web", on, "host: web, "+ejecting)}, "balances shop/web"},
		"a rule that cannot be":       {[]string{rule("shop/web", "", "host: web, subsets: [{name: a}]")}, "Invalid"},
		"the user's rule in the root": {[]string{rule("istio-system/web", "", "host: "+fullName+", "+ejecting)}, "would: RuleElsewhere"},
		"a gateway's private rule":    {[]string{rule("istio-system/web", "", `exportTo: ["."], host: `+fullName)}, "generates " + ours},
		"a caller's rule":             {[]string{rule("front/web", "", "host: "+fullName)}, "generates " + ours},
		"a mesh-wide rule":            {[]string{rule("istio-system/all", "", `host: "*.local"`)}, "generates " + ours},
		"a namespace's wildcard":      {[]string{rule("shop/all", "", `host: "*.local"`)}, "generates shop/zonewarden-web.shop"},
		"a wildcard for some callers": {[]string{rule("istio-system/all", "", `host: "*.local", exportTo: [front, back]`)}, "NeedsRule"},
		"a wildcard for one revision": {[]string{rule("istio-system/all", "labels: {istio.io/rev: next}", `host: "*.local"`)}, "NeedsRule"},
		"a wildcard with a hash":      {[]string{rule("istio-system/all", "", `host: "*", trafficPolicy: {loadBalancer: {consistentHash: {}}}`)}, "Invalid"},
		"Flagger's rule":              {[]string{rule("shop/web", flagger, "host: web")}, "generates shop/zonewarden-web.shop"},
		"the user's beside Flagger's": {[]string{rule("shop/web", flagger, "host: web"), rule("shop/x", "", "host: web, "+ejecting)}, "balances shop/x"},
		"another controller's rule":   {[]string{rule("shop/web", strings.Replace(flagger, "flagger.app", "example.com", 1), "host: web")}, "Invalid"},
		"ours, stored":                {[]string{rule(ours, "annotations: {zonewarden.io/generated: "+ours+"}", "host: "+fullName)}, "generates " + ours},
		"a copy of ours":              {[]string{rule("shop/zonewarden-web.shop", "annotations: {zonewarden.io/generated: "+ours+"}", "host: web, "+ejecting)}, "balances shop/zonewarden-web.shop"},
		"an entry with its host":      {[]string{"{kind: ServiceEntry, metadata: {namespace: front, name: web}, spec: {hosts: [" + fullName + "]}}"}, "NeedsRule"},
		"the mesh ejects":             {[]string{mesh("defaultTrafficPolicy: {outlierDetection: {interval: 1s}}")}, "NeedsRule"},
		"and so does its wildcard":    {[]string{mesh("defaultTrafficPolicy: {outlierDetection: {interval: 1s}}"), rule("istio-system/all", "", `host: "*.local", `+ejecting)}, "generates " + ours},
		"istiod ignores the root":     {[]string{mesh("discoverySelectors: [{matchLabels: {zonewarden.io/balance: enabled}}]"), "{kind: Namespace, metadata: {name: istio-system}}"}, "NeedsRule"},
		"our name is taken":           {[]string{rule(ours, "", "host: other")}, "NeedsRule"},
	} {
		result := resultWith(t, c.objects...)
		var got string
		switch {
		case result.Blocked != nil:
			got = string(result.Blocked.Reason)
		case result.Generated:
			got = "generates " + cluster.KeyOf(result.Rule).String()
		default:
			got = "balances " + cluster.KeyOf(result.Rule).String()
		}
		if !result.Labelled {
			got = "would: " + got
		}
		if got != c.want {
			t.Errorf("%s: got %q (%+v), want %q", name, got, result.Blocked, c.want)
		}
	}
}

func TestTheTemplatesSettingsAreKept(t *testing.T) {
	result := resultWith(t, rule("istio-system/all", "", `host: "*.local", trafficPolicy: {tls: {mode: ISTIO_MUTUAL},
      outlierDetection: {interval: 1s}, portLevelSettings: [{port: {number: 1}}]},
      subsets: [{name: a, trafficPolicy: {portLevelSettings: [{port: {number: 2}}]}}]`))
	for path, want := range map[string]string{
		"host":                           `"` + fullName + `"`,
		"trafficPolicy.tls":              `{"mode":"ISTIO_MUTUAL"}`,
		"trafficPolicy.outlierDetection": `{"interval":"1s"}`,
		"trafficPolicy.portLevelSettings.0.outlierDetection.maxEjectionPercent":           "67",
		"subsets.0.trafficPolicy.portLevelSettings.0.outlierDetection.maxEjectionPercent": "67",
	} {
		if got := gjson.Get(result.Rule.SpecJSON, path).Raw; got != want || result.Blocked != nil {
			t.Errorf("%s is %s, want %s; blocked: %v", path, got, want, result.Blocked)
		}
	}
}
