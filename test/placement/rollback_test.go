package placement_test

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/placement"
)

func (a *app) helm(args ...string) {
	a.t.Helper()
	_, err := site.Helm(a.t.Context(), append(args, "--namespace", a.Pool)...)
	must(a.t, err)
}

func (a *app) helmUpgrade() {
	a.t.Helper()
	chart := controlplane.RepoPath("test", "integration", "testdata", "user-chart")
	a.helm("upgrade", "--install", a.Name, chart, "--set-literal", "manifest="+a.Manifest(), fmt.Sprint("--server-side=", a.Name == "server-side"))
}

// rewriteImages registers a webhook, later than ours by name, that gives the Deployments in a namespace one image.
func rewriteImages(t *testing.T, namespace, image string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: fmt.Appendf(nil, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":%q}]`, image),
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(server.Close)
	bundle, err := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	must(t, err)
	_, err = site.Apply(t.Context(), fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: zz-mirror},
  webhooks: [{name: mirror.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %s},
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}},
    rules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE, UPDATE]}]}]}`, server.URL, bundle, namespace))
	must(t, err)
}

// The workloads are made while every replica is down, which also shows that no pod waits for us.
func TestWorkloadsOlderThanUsKeepTheirHealthyPods(t *testing.T) {
	pool := newApp(t, "rollback", abc(2, 2, 2), 0)
	apps := []*app{pool.sibling("undo", 3), pool.sibling("client-side", 3), pool.sibling("server-side", 3)}
	const mirrored = "mirror.example.com/app:1"
	rewritten := newApp(t, "rewritten", abc(1, 1, 0), 2)
	rewriteImages(t, rewritten.Pool, mirrored)
	release.Stop()
	for _, web := range apps {
		web.helmUpgrade()
	}
	manifest := rewritten.Manifest()
	rewritten.Image = mirrored
	rewritten.deploy()
	for _, web := range apps {
		web.zones(web.Settle(t.Context()))
	}
	must(t, release.Sync(t.Context()))
	_, err := release.Leader(t.Context())
	must(t, err)

	_, err = site.Apply(t.Context(), manifest)
	must(t, err)
	if got := rewritten.kubectl("get", "deployment/web", "-o", "jsonpath={.spec.template.spec.topologySpreadConstraints}{..image}"); got != mirrored {
		t.Errorf("an apply that a later webhook makes a no-op left the template with %s", got)
	}

	for _, web := range apps {
		healthy := web.podNames()
		web.Image = placement.BadImage
		web.helmUpgrade()
		eventually(t, func() error {
			if !slices.ContainsFunc(web.pods(), func(pod corev1.Pod) bool { return pod.Spec.Containers[0].Image == placement.BadImage }) {
				return errors.New("the bad rollout has not begun")
			}
			return nil
		})
		if web.kubectl("get", "deployment", web.Name, "-o", "jsonpath={.spec.template.spec.topologySpreadConstraints}") == "" {
			t.Fatalf("%s got no constraints with its rollout", web.Name)
		}
		if web.Name == "undo" {
			web.kubectl("rollout", "undo", "deployment/undo")
		} else {
			web.helm("rollback", web.Name)
		}
		web.Image = ""
		web.zones(web.Settle(t.Context()))
		if got := web.kubectl("get", "replicasets", "-l", "app="+web.Name, "-o", "go-template={{len .items}}"); got != "2" {
			t.Errorf("%s has %s ReplicaSets, want the first to be used again", web.Name, got)
		}
		if got := web.podNames(); !slices.Equal(got, healthy) {
			t.Errorf("%s has the pods %v, want %v", web.Name, got, healthy)
		}
	}
}
