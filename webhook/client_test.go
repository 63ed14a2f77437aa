package webhook_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/policies"
	"github.com/zonewarden/zonewarden/webhook"
)

const self = "system:serviceaccount:zonewarden-system:zonewarden"

// server is the webhooks on a loopback port, over a view that the test fills.
type server struct {
	testing.TB
	*httptest.Server
	webhooks *webhook.Webhooks
	view     *cluster.View
}

func newServer(t testing.TB, configText string, state ...string) *server {
	t.Helper()
	settings, err := config.Parse([]byte(configText))
	must(t, err)
	s := &server{TB: t, view: settings.NewView()}
	s.webhooks = &webhook.Webhooks{
		Evaluator: policies.NewEvaluator(settings.Config, s.view),
		View:      s.view,
		Self:      func() string { return self },
		Namespace: func(_ context.Context, name string) cluster.Namespace {
			labels, _ := s.view.Namespace(name)
			return labels
		},
	}
	mux := http.NewServeMux()
	for path, handler := range s.webhooks.Handlers() {
		mux.Handle(path, handler)
	}
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	for _, manifest := range state {
		object := gjson.ParseBytes(toJSON(t, manifest))
		key := cluster.Key{Namespace: object.Get("metadata.namespace").Str, Name: object.Get("metadata.name").Str}
		must(t, s.view.PutJSON(cluster.Kind(object.Get("kind").Str), key, []byte(object.Raw)))
	}
	if len(state) > 0 {
		s.view.SetListed(cluster.Services, "")
		s.view.SetListed(cluster.ServiceEntries, "")
	}
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func toJSON(t testing.TB, manifest string) []byte {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(manifest))
	must(t, err)
	return converted
}

// request is a CREATE, or an UPDATE if it has old. Objects are YAML or JSON.
type request struct {
	object, old        string
	user, fieldManager string
}

func (r request) body(t testing.TB) []byte {
	t.Helper()
	object := toJSON(t, r.object)
	kind := metav1.GroupVersionKind{Group: "apps", Version: "v1", Kind: gjson.GetBytes(object, "kind").Str}
	if kind.Kind == "DestinationRule" {
		kind.Group, kind.Version, _ = strings.Cut(gjson.GetBytes(object, "apiVersion").Str, "/")
	}
	options, err := json.Marshal(metav1.UpdateOptions{FieldManager: r.fieldManager})
	must(t, err)
	asked := &admissionv1.AdmissionRequest{
		UID: "the-uid", Kind: kind, Namespace: "shop", Operation: admissionv1.Create,
		UserInfo: authenticationv1.UserInfo{Username: r.user},
		Object:   runtime.RawExtension{Raw: object}, Options: runtime.RawExtension{Raw: options},
	}
	if r.old != "" {
		asked.Operation, asked.OldObject.Raw = admissionv1.Update, toJSON(t, r.old)
	}
	body, err := json.Marshal(admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: asked})
	must(t, err)
	return body
}

func (s *server) post(path string, body io.Reader) (status int, answer []byte) {
	s.Helper()
	response, err := s.Client().Post(s.URL+path, "application/json", body)
	must(s, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	must(s, err)
	return response.StatusCode, answer
}

// send reads the answer with the decoder that the API server's types come with.
func (s *server) send(path string, body []byte) *admissionv1.AdmissionResponse {
	s.Helper()
	status, answer := s.post(path, bytes.NewReader(body))
	var review admissionv1.AdmissionReview
	if err := yaml.UnmarshalStrict(answer, &review); err != nil || status != http.StatusOK {
		s.Fatalf("status %d, %v: %s", status, err, answer)
	}
	if review.APIVersion != "admission.k8s.io/v1" || review.Kind != "AdmissionReview" || review.Response.UID != "the-uid" {
		s.Fatalf("not an answer to the review: %s", answer)
	}
	return review.Response
}

// lines lists an answer's denials as "deny ..." and then its warnings as "warn ...".
func lines(response *admissionv1.AdmissionResponse) []string {
	var all []string
	if !response.Allowed {
		for line := range strings.SplitSeq(strings.TrimPrefix(response.Result.Message, "\n"), "\n") {
			all = append(all, "deny "+line)
		}
	}
	for _, warning := range response.Warnings {
		all = append(all, "warn "+warning)
	}
	return all
}

func (s *server) validate(r request) []string {
	s.Helper()
	return lines(s.send(webhook.ValidateRulePath, r.body(s)))
}

// mutate returns the object with the patch applied, and checks that a second pass has none.
func (s *server) mutate(path string, r request) (patched string, first *admissionv1.AdmissionResponse) {
	s.Helper()
	first = s.send(path, r.body(s))
	object := toJSON(s, r.object)
	if first.Patch != nil {
		patch, err := jsonpatch.DecodePatch(first.Patch)
		must(s, err)
		object, err = patch.Apply(object)
		must(s, err)
		if *first.PatchType != admissionv1.PatchTypeJSONPatch {
			s.Errorf("patch type %q", *first.PatchType)
		}
	}
	r.object = string(object)
	if second := s.send(path, r.body(s)); second.Patch != nil {
		s.Errorf("a second pass gave the patch %s", second.Patch)
	}
	return r.object, first
}
