package webhook_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/policies/spread"
	"github.com/zonewarden/zonewarden/webhook"
)

const ofReplicaSet = "ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true}]"

// newPlacingServer has a node in each of three zones, and a ReplicaSet with one pod less than it wants.
// Its pods go a, b, c, a, and so on.
func newPlacingServer(t testing.TB, podSpec string, replicas int, state ...string) *server {
	state = append(state, fmt.Sprintf(`{kind: ReplicaSet, metadata: {name: web-1, namespace: shop, annotations: {zonewarden.io/injected: %q},
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]},
  spec: {replicas: %d, selector: %s, template: {spec: {%s}}}}`, softMark, replicas, selector, podSpec))
	for _, zone := range "abc" {
		state = append(state, fmt.Sprintf("{kind: Node, metadata: {name: %c, labels: {%s: %[1]c}}}", zone, zoneKey))
	}
	for i := range replicas - 1 {
		state = append(state, fmt.Sprintf("{kind: Pod, metadata: {name: web-%d, namespace: shop, %s}, spec: {nodeName: %c}}", i, ofReplicaSet, 'a'+i%3))
	}
	s := newServer(t, "", state...)
	s.webhooks.Placer = &spread.Placer{View: s.view, Policy: s.webhooks.Evaluator.Spread}
	s.Config.Handler.(*http.ServeMux).Handle("/placing", s.webhooks.Handlers()[webhook.MutatePodPath])
	return s
}

func podReview(t testing.TB, metadata, podSpec string, dryRun bool) []byte {
	pod := fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {%s generateName: web-1-, %s}, spec: {%s}}", metadata, ofReplicaSet, podSpec)
	return fmt.Appendf(nil, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"the-uid",`+
		`"kind":{"group":"","kind":"Pod"},"namespace":"shop","operation":"CREATE","object":%s,"dryRun":%t}}`, toJSON(t, pod), dryRun)
}

func TestWhatAPodIsGiven(t *testing.T) {
	const (
		constraints = "/spec/topologySpreadConstraints "
		slot        = "/metadata/annotations/zonewarden.io~1slot "
		cost        = "/metadata/annotations/controller.kubernetes.io~1pod-deletion-cost "
		annotated   = "/metadata/annotations " + slot + cost
		apart       = "podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: %s}}]}"
	)
	injected := "topologySpreadConstraints: [" + soft + "]"
	for name, c := range map[string]struct {
		template, metadata, added string
		state                     []string
		want                      string
	}{
		"older than us":           {want: "add " + constraints + "/spec/affinity " + annotated},
		"with ours":               {template: injected, want: "add " + constraints + "/spec/affinity " + annotated},
		"apart by host":           {template: "affinity: {" + fmt.Sprintf(apart, "kubernetes.io/hostname") + "}", want: "add " + constraints + "/spec/affinity/nodeAffinity " + annotated},
		"with a cost":             {metadata: "annotations: {controller.kubernetes.io/pod-deletion-cost: '5'},", want: "add " + constraints + "/spec/affinity " + slot},
		"an unlabelled node came": {template: injected, state: []string{"{kind: Node, metadata: {name: bare}}"}, want: "remove " + constraints},
		"apart by zone":           {template: "affinity: {" + fmt.Sprintf(apart, zoneKey) + "}"},
		"in two zones":            {template: affinity(inZone("a, b"))},
		"beside a cache":          {template: "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack}]}}"},
		"prefers spot nodes":      {template: "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]}}"},
		"their own":               {template: "topologySpreadConstraints: [" + theirs + "]"},
		"another webhook's":       {added: "topologySpreadConstraints: [" + theirs + "]"},
		"a shared claim":          {template: "volumes: [{name: a, persistentVolumeClaim: {claimName: data}}]"},
		"called again":            {metadata: "annotations: {zonewarden.io/slot: 'c:-1'},"},
		"disabled":                {state: []string{"{kind: Deployment, metadata: {name: web, namespace: shop, labels: {zonewarden.io/spread: disabled}}}"}},
	} {
		t.Run(name, func(t *testing.T) {
			response := newPlacingServer(t, c.template, 3, c.state...).send("/placing", podReview(t, c.metadata, c.template+c.added, false))
			got := ""
			for operation := range gjson.ParseBytes(response.Patch).Values() {
				if got == "" {
					got = operation.Get("op").Str + " "
				}
				got += operation.Get("path").Str + " "
			}
			if got != c.want || !response.Allowed || strings.Contains(got, slot) && !bytes.Contains(response.Patch, []byte(`"c:-1"`)) {
				t.Errorf("got %s, want %s", response.Patch, c.want)
			}
		})
	}
}

func TestOnlyARealPodReservesItsSlot(t *testing.T) {
	s := newPlacingServer(t, "", 3)
	key := cluster.OwnerKey{Kind: cluster.ReplicaSets, Key: cluster.Key{Namespace: "shop", Name: "web-1"}}
	// The last stands for the controller's second try, after a quota refused the first.
	for i, want := range []string{"[]", "[c:-1]", "[c:-1]"} {
		s.send("/placing", podReview(t, "", "", i == 0))
		if replicas, _ := s.view.Replicas(key); fmt.Sprint(replicas.Reserved) != want {
			t.Errorf("after review %d, %v are reserved, want %s", i, replicas.Reserved, want)
		}
	}
}

// BenchmarkPodBesideDeployment reviews one pod spec in both.
func BenchmarkPodBesideDeployment(b *testing.B) {
	podSpec := "initContainers: " + repeat(4, `{name: c%d, image: example.com/app, env: `+strings.ReplaceAll(repeat(15, `{name: SETTING_%d, value: some-value}`), "%", "%%")+`}`)
	run := func(name, path string, s *server, body []byte) {
		b.Run(name, func(b *testing.B) {
			reader := bytes.NewReader(body)
			post := httptest.NewRequest(http.MethodPost, path, reader)
			b.ReportAllocs()
			for b.Loop() {
				reader.Reset(body)
				s.Config.Handler.ServeHTTP(discard{}, post)
			}
		})
	}
	deployment := request{object: web{podSpec: podSpec}.String()}.body(b)
	run("Deployment", webhook.MutateDeploymentPath, newServer(b, ""), deployment)
	injected := "topologySpreadConstraints: [" + soft + "]"
	for _, replicas := range []int{12, 1000} {
		run(fmt.Sprint("pod of ", replicas), "/placing", newPlacingServer(b, injected, replicas), podReview(b, "", injected+", "+podSpec, true))
	}
}
