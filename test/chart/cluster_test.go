package chart_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

const serviceAccount = "system:serviceaccount:" + namespace + ":zonewarden"

func TestOnAnAPIServer(t *testing.T) {
	cluster, err := controlplane.Start(t.Context(), controlplane.Options{IstioCRDs: true})
	must(t, err)
	t.Cleanup(cluster.Stop)
	must(t, cluster.AddNamespace(t.Context(), namespace, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}))

	t.Run("every variant is valid", func(t *testing.T) { testVariantsAreValid(t, cluster) })
	t.Run("pods are restricted", func(t *testing.T) { testPodSecurity(t, cluster) })
	t.Run("namespace modes", func(t *testing.T) { testNamespaceModes(t, cluster) })
	t.Run("match conditions", func(t *testing.T) { testMatchConditions(t, cluster) })
	t.Run("harmless updates", func(t *testing.T) { testHarmlessUpdates(t, cluster) })
	t.Run("permissions", func(t *testing.T) { testPermissions(t, cluster) })
}

func install(t *testing.T, cluster *controlplane.Cluster, settings ...string) {
	t.Helper()
	_, err := cluster.Helm(t.Context(), append([]string{"upgrade", "--install", "--reset-values", "zonewarden", chartDir, "--namespace", namespace}, settings...)...)
	must(t, err)
}

func testVariantsAreValid(t *testing.T, cluster *controlplane.Cluster) {
	module, err := controlplane.ModuleDir(t.Context(), "github.com/cert-manager/cert-manager")
	must(t, err)
	must(t, cluster.InstallCRDs(t.Context(), filepath.Join(module, "deploy", "crds")))
	for name, values := range variants {
		output, err := cluster.Apply(t.Context(), render(t, values), "--server-side", "--dry-run=server", "--validate=strict", "--warnings-as-errors")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if issued := strings.Contains(output.Stdout, "certificate.cert-manager.io/zonewarden "); issued != strings.Contains(values, "certManager") {
			t.Errorf("%s: has a Certificate: %t", name, issued)
		}
	}
}

func testPodSecurity(t *testing.T, cluster *controlplane.Cluster) {
	create := func(template corev1.PodTemplateSpec) error {
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Namespace, pod.Name = namespace, "probe"
		return cluster.Client.Create(t.Context(), pod, client.DryRunAll)
	}
	for name, values := range variants {
		for _, template := range []corev1.PodTemplateSpec{serverPod(t, values), find[batchv1.Job](t, render(t, values), "Job").Spec.Template} {
			if err := create(template); err != nil {
				t.Errorf("%s: %v", name, err)
			}
			if template.Labels["sidecar.istio.io/inject"] != "false" {
				t.Errorf("%s: a pod could get a sidecar", name)
			}
		}
	}
	if err := create(serverPod(t, `{hostNetwork: true, ports: {webhook: 10260}}`)); err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
		t.Errorf("the profile is not enforced here: %v", err)
	}
}

func testPermissions(t *testing.T, cluster *controlplane.Cluster) {
	type access = authorizationv1.ResourceAttributes
	const webhooks = "admissionregistration.k8s.io"
	await := func(attributes access, want bool) {
		t.Helper()
		must(t, controlplane.Eventually(t.Context(), func() error {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: serviceAccount, ResourceAttributes: &attributes}}
			if err := cluster.Client.Create(t.Context(), review); err != nil || review.Status.Allowed == want {
				return err
			}
			return fmt.Errorf("%s is allowed: %t", &attributes, review.Status.Allowed)
		}))
	}
	install(t, cluster)
	ownSecret := access{Verb: "get", Resource: "secrets", Namespace: namespace, Name: "zonewarden-ca"}
	await(ownSecret, true)
	for _, forbidden := range []access{
		{Verb: "get", Resource: "secrets", Namespace: namespace, Name: "sh.helm.release.v1.zonewarden.v1"},
		{Verb: "update", Resource: "secrets", Namespace: namespace, Name: "other"},
		{Verb: "list", Resource: "secrets", Namespace: namespace},
		{Verb: "watch", Resource: "secrets", Namespace: namespace},
		{Verb: "get", Resource: "secrets", Namespace: "default", Name: "zonewarden-ca"},
		{Verb: "create", Resource: "secrets", Namespace: "default"},
		{Verb: "list", Resource: "configmaps", Namespace: "istio-system"},
		{Verb: "create", Resource: "pods", Namespace: namespace},
		{Verb: "patch", Resource: "namespaces", Name: "default"},
		{Verb: "patch", Group: "apps", Resource: "deployments", Namespace: "default", Name: "web"},
		{Verb: "deletecollection", Group: "networking.istio.io", Resource: "destinationrules", Namespace: "default"},
		{Verb: "list", Group: "rbac.authorization.k8s.io", Resource: "clusterroles"},
		{Verb: "update", Group: "coordination.k8s.io", Resource: "leases", Namespace: namespace, Name: "other"},
		{Verb: "patch", Group: webhooks, Resource: "mutatingwebhookconfigurations", Name: "istio-sidecar-injector"},
		{Verb: "create", Group: webhooks, Resource: "validatingwebhookconfigurations"},
	} {
		await(forbidden, false)
	}
	install(t, cluster, "--set=tls.mode=secret,tls.secretName=mine")
	await(ownSecret, false)
}
