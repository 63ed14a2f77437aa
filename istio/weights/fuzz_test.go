package weights_test

import (
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
)

func FuzzAnnotations(f *testing.F) {
	const spec = `{"trafficPolicy":{"outlierDetection":{},"portLevelSettings":[{"port":{"number":80},"outlierDetection":{}}]},"subsets":[{"name":"a"}]}`
	rows := []locality.Row{{From: "*", To: []locality.Weight{{To: "*", Percent: 100}}}}
	stored, mark := weights.Render(read(f, `{"spec":`+spec+`}`), weights.Plan{{}: nil, {Port: 80}: nil, {Subset: "a"}: rows, {Subset: "a", Port: 80}: nil})
	for _, seed := range []string{mark, "20", "shop:app in (a,b)", "eu/a, eu/*", `{"version":1,"additions":[{"copy":"loadBalancer","empty":"trafficPolicy"}]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rule := read(t, `{"spec":`+stored+`}`)
		rule.Annotations = destinationrule.Annotations{MaxOverloadPercent: text, MaxRatePerEndpoint: text, Callers: text, Drain: text}
		options, _ := rule.Options()
		percent := options.MaxOverloadPercent
		if percent != nil && (*percent < 0 || *percent > destinationrule.MaxOverloadLimit) || !(options.MaxRatePerEndpoint >= 0) {
			t.Errorf("got %+v", options)
		}
		rule.Annotations.Weights = text
		weights.Strip(rule)
		if !json.Valid([]byte(rule.WrittenJSON)) || !gjson.Get(rule.WrittenJSON, "trafficPolicy.outlierDetection").Exists() {
			t.Errorf("the mark left %s", rule.WrittenJSON)
		}
	})
}
