package chart_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestTheWebhookPortIsFreeAndReachableOnEachCloud(t *testing.T) {
	for flag, want := range map[string]int32{
		"--kube-version=v1.34.1-gke.1829001":          10250,
		"--kube-version=v1.34.1-eks-3cfe0ce":          9443,
		"--api-versions=vpcresources.k8s.aws/v1beta1": 9443,
		"--set=hostNetwork=true":                      9443,
		"--set=ports.webhook=8443":                    8443,
	} {
		manifest, err := runTool(t, "helm", "", "template", "any-name", chartDir, "--set=networkPolicy.enabled=true", flag)
		must(t, err)
		container := find[appsv1.Deployment](t, manifest, "Deployment").Spec.Template.Spec.Containers[0]
		if !slices.Contains(container.Args, fmt.Sprint("--webhook-addr=:", want)) {
			t.Errorf("with %s, the arguments are %q", flag, container.Args)
		}
		for _, field := range []string{"containerPort: ", "- port: "} {
			if !strings.Contains(manifest, fmt.Sprint(field, want, "\n")) {
				t.Errorf("with %s, nothing has %s%d", flag, field, want)
			}
		}
	}
}

func TestAKSLeavesTheWebhooksAloneAndTheyLeaveItsNamespacesAlone(t *testing.T) {
	for name, values := range variants {
		manifest := render(t, values)
		validating := find[admissionv1.ValidatingWebhookConfiguration](t, manifest, "ValidatingWebhookConfiguration")
		mutating := find[admissionv1.MutatingWebhookConfiguration](t, manifest, "MutatingWebhookConfiguration")
		for _, annotations := range []map[string]string{validating.Annotations, mutating.Annotations} {
			if annotations["admissions.enforcer/disabled"] != "true" {
				t.Errorf("%s: the annotations are %v", name, annotations)
			}
		}
		for _, webhook := range validating.Webhooks {
			selector, err := metav1.LabelSelectorAsSelector(webhook.NamespaceSelector)
			must(t, err)
			if selector.Matches(labels.Set{"kubernetes.azure.com/managedby": "aks"}) {
				t.Errorf("%s: %s covers the namespaces of AKS", name, webhook.Name)
			}
		}
	}
}
