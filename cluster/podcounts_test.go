package cluster

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
)

func podOn(node, namespace, name, podLabels, spec string) string {
	const format = "{kind: Pod, metadata: {name: %s, namespace: %s, labels: {%s}}, spec: {nodeName: %s, %s}}"
	return fmt.Sprintf(format, name, namespace, podLabels, node, spec)
}

const sidecar = "containers: [{name: app}, {name: istio-proxy}]"

func expectCounts(t *testing.T, got PodCounts, want string) {
	t.Helper()
	if fmt.Sprint(got) != "map["+want+"]" {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestReadyPodsFollowPodsAndNodes(t *testing.T) {
	f := newFixture(t,
		podOn("a", "shop", "one", "tier: front", ""),
		podOn("b", "shop", "two", "tier: back", ""),
		podOn("b", "blog", "three", "tier: front", ""),
	)
	count := func(namespace, selector string) PodCounts {
		parsed, err := labels.Parse(selector)
		if err != nil {
			t.Fatal(err)
		}
		return f.ReadyPods(namespace, parsed)
	}
	expectCounts(t, count("shop", "tier=front"), "eu/a:1")
	expectCounts(t, count("", "tier=front"), "eu/a:1 eu/b:1")
	expectCounts(t, count("", "tier in (front,back)"), "eu/a:1 eu/b:2")
	expectCounts(t, count("", "tier!=front"), "eu/b:1")

	f.add(podOn("c", "blog", "four", "tier: front", ""))
	f.Delete(Pods, Key{Namespace: "shop", Name: "one"})
	expectCounts(t, count("", "tier=front"), ":1 eu/b:1")
	f.add(nodeIn("c", "4"))
	expectCounts(t, count("", "tier=front"), "eu/b:1 eu/c:1")
}

func TestMeshPodsHaveAProxyAndAreNotTheServicesOwn(t *testing.T) {
	f := newFixture(t,
		podOn("a", "shop", "web", "app: web", sidecar),
		podOn("a", "shop", "plain", "app: plain", ""),
		podOn("b", "shop", "native", "app: native", "initContainers: [{name: istio-proxy}]"),
		podOn("b", "blog", "web", "app: web", sidecar),
	)
	expectCounts(t, f.MeshPods("shop", map[string]string{"app": "web"}), "eu/b:2")
	expectCounts(t, f.MeshPods("shop", nil), "eu/a:1 eu/b:2")
}

func TestAStatefulSetsPodsShareTheirLabelsAndCanStillBeToldApart(t *testing.T) {
	f := newFixture(t)
	for index, node := range []string{"a", "b", "b"} {
		own := fmt.Sprintf("statefulset.kubernetes.io/pod-name: web-%d, apps.kubernetes.io/pod-index: '%[1]d'", index)
		f.add(podOn(node, "shop", fmt.Sprint("web-", index), "app: web, "+own, ""))
	}
	if groups := len(f.peek("shop").podGroups); groups != 1 {
		t.Errorf("got %d groups", groups)
	}
	expectCounts(t, f.ReadyPods("", labels.Set{"apps.kubernetes.io/pod-index": "2"}.AsSelector()), "eu/b:1")
	first := f.Service(web, "shop").Endpoints(0, map[string]string{"statefulset.kubernetes.io/pod-name": "web-0"})
	if len(first) != 1 || first[0].Locality.Zone != "a" || first[0].Ready != 1 {
		t.Errorf("got %+v", first)
	}
}
