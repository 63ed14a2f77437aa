package placement_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

func (a *app) podNames() []string {
	var names []string
	for _, pod := range a.pods() {
		names = append(names, pod.Name)
	}
	return names
}

func TestReleaseTakesOurCostsOut(t *testing.T) {
	web := newApp(t, "release", abc(1, 1, 1), 3)
	web.deploy()
	web.awaitCosts(3)
	binary, err := install.Binary()
	must(t, err)
	kubeconfig, err := site.ServiceAccountKubeconfig(t.Context(), install.Namespace, install.Name)
	must(t, err)
	run := func(args ...string) {
		_, err := controlplane.Run(exec.CommandContext(t.Context(), binary, append(args, "--kubeconfig", kubeconfig)...))
		must(t, err)
	}
	run("release")
	web.scale(4)
	for _, pod := range web.pods() {
		if cost := pod.Annotations[corev1.PodDeletionCost]; cost != "" {
			t.Errorf("pod %s has the cost %s", pod.Name, cost)
		}
	}
	run("release", "--resume")
	web.awaitCosts(4)
}

func TestAnotherWritersCostStands(t *testing.T) {
	t.Parallel()
	web := newApp(t, "foreign", abc(1, 1, 1), 6)
	web.deploy()
	chosen := web.podNames()[0]
	web.kubectl("annotate", "pod", chosen, corev1.PodDeletionCost+"=-1000", "--overwrite")
	web.awaitCosts(1)
	web.awaitEvent("RanksSuspended", "did not write")
	web.scale(5)
	if slices.Contains(web.podNames(), chosen) {
		t.Errorf("the pod %s outlived the scale-down", chosen)
	}
	web.awaitCosts(5)
}

func TestRankingStandsDownWhereItIsUndone(t *testing.T) {
	t.Parallel()
	web := newApp(t, "undone", abc(1, 1, 1), 3)
	web.deploy()
	pod := web.pods()[0]
	strip := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}}}`, corev1.PodDeletionCost))
	for range 4 {
		must(t, site.Client.Patch(t.Context(), &pod, strip))
		web.awaitCosts(3)
	}
	web.awaitEvent("RanksSuspended", "keeps undoing")
}

func TestOurAccountMayWriteOnlyWhatWeWrite(t *testing.T) {
	t.Parallel()
	web := newApp(t, "privilege", abc(1, 1, 1), 1)
	web.deploy()
	pod := "pod/" + web.podNames()[0]
	const mutating, validating = "mutatingwebhookconfiguration/zonewarden", "validatingwebhookconfiguration/zonewarden"
	annotate := func(key string) string {
		return `[{"op":"add","path":"/metadata/annotations/` + strings.ReplaceAll(key, "/", "~1") + `","value":"-7"}]`
	}
	set := func(path, value string) string { return `[{"op":"add","path":"` + path + `","value":` + value + "}]" }
	for _, c := range []struct {
		object, patch string
		allowed       bool
	}{
		{pod, annotate(corev1.PodDeletionCost), true},
		{pod, annotate("team"), false},
		{pod, `[{"op":"remove","path":"/metadata/annotations/zonewarden.io~1slot"}]`, false},
		{pod, set("/metadata/labels/team", `"a"`), false},
		{pod, set("/metadata/finalizers", `["example.com/keep"]`), false},
		{pod, set("/spec/containers/0/image", `"example.com/other"`), false},
		{mutating, annotate("zonewarden.io/released"), true},
		{mutating, annotate("zonewarden.io/drain"), true},
		{mutating, set("/webhooks/0/clientConfig/caBundle", `"YQ=="`), true},
		{validating, set("/webhooks/0/clientConfig/caBundle", `"YQ=="`), true},
		{mutating, annotate("team"), false},
		{mutating, set("/webhooks/0/rules/0/resources/-", `"daemonsets"`), false},
		{mutating, set("/webhooks/0/clientConfig/service/name", `"other"`), false},
		{mutating, set("/webhooks/0/reinvocationPolicy", `"Never"`), false},
		{validating, `[{"op":"remove","path":"/webhooks/0"}]`, false},
	} {
		object := &unstructured.Unstructured{}
		kind, name, _ := strings.Cut(c.object, "/")
		object.SetGroupVersionKind(kinds[kind])
		object.SetName(name)
		object.SetNamespace(web.Pool)
		err := asZonewarden(t).Patch(t.Context(), object, client.RawPatch(types.JSONPatchType, []byte(c.patch)), client.DryRunAll)
		refused := err != nil && strings.Contains(err.Error(), "Zonewarden may change only")
		if c.allowed && err != nil || !c.allowed && !refused {
			t.Errorf("%s %s: got %v", c.object, c.patch, err)
		}
	}
}

var kinds = map[string]schema.GroupVersionKind{
	"pod":                            corev1.SchemeGroupVersion.WithKind("Pod"),
	"mutatingwebhookconfiguration":   admissionv1.SchemeGroupVersion.WithKind("MutatingWebhookConfiguration"),
	"validatingwebhookconfiguration": admissionv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"),
}

func asZonewarden(t *testing.T) client.Client {
	config := rest.CopyConfig(site.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + install.Namespace + ":" + install.Name
	api, err := client.New(config, client.Options{Mapper: site.Client.RESTMapper(), Log: klog.Background()})
	must(t, err)
	return api
}
