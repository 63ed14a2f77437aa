package webhook_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/webhook"
)

type discard http.Header

func (d discard) Header() http.Header       { return http.Header(d) }
func (discard) Write(b []byte) (int, error) { return len(b), nil }
func (discard) WriteHeader(int)             {}

// BenchmarkHandlers times the handlers alone, for profiling. `make bench` times the binary.
func BenchmarkHandlers(b *testing.B) {
	split := "eu/eu-1a/*: 60, eu/eu-1b/*: 20, eu/eu-1c/*: 20"
	stored := weights.Apply(read(b, balancedRule), storedPlan)
	large := func(w web) string {
		w.podSpec = "initContainers: " + repeat(200, `{name: c%d, env: [{name: A, value: b}]}`)
		w.annotations = "kubectl.kubernetes.io/last-applied-configuration: " + gjson.Get(string(toJSON(b, w.String())), "@tostr").Raw
		return w.String()
	}
	handler := newServer(b, "", zones(4, 4, 4)...).Config.Handler
	for name, asked := range map[string]request{
		webhook.ValidateRulePath + " admitted":     {object: rows(row("eu/eu-1a/*", split), row("eu/eu-1b/*", split), row("eu/eu-1c/*", split))},
		webhook.ValidateRulePath + " denied":       {object: rows(row("eu/eu-1a/*", `"*": 90`), anywhere)},
		webhook.ValidateRulePath + " balanced":     {object: stored, old: stored},
		webhook.MutateRulePath + " replace":        {object: balancedRule, old: stored},
		webhook.MutateDeploymentPath + " create":   {object: large(web{})},
		webhook.MutateDeploymentPath + " rollout":  {object: large(web{mark: softMark, constraints: soft, image: "v2"}), old: large(web{mark: softMark, constraints: soft})},
		webhook.MutateDeploymentPath + " adoption": {object: large(web{image: "v2"}), old: large(web{})},
	} {
		b.Run(name[1:], func(b *testing.B) {
			path, _, _ := strings.Cut(name, " ")
			body := asked.body(b)
			reader := bytes.NewReader(body)
			post := httptest.NewRequest(http.MethodPost, path, reader)
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				reader.Reset(body)
				handler.ServeHTTP(discard{}, post)
			}
		})
	}
}
