package cluster

import (
	"fmt"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
)

// viewOfStatefulSets has services of a Helm chart's StatefulSets, on nodes in three zones.
func viewOfStatefulSets(b *testing.B, services, podsEach, nodes int, spec corev1.ServiceSpec) *View {
	view := New(Options{})
	put := func(namespace, name string, object k8sruntime.Object) {
		if err := view.Put(Key{Namespace: namespace, Name: name}, object); err != nil {
			b.Fatal(err)
		}
	}
	for i := range nodes {
		labels := map[string]string{corev1.LabelTopologyRegion: "eu", corev1.LabelTopologyZone: fmt.Sprint(i % 3)}
		put("", fmt.Sprint("node-", i), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}})
	}
	for i := range services {
		app := fmt.Sprint("service-", i)
		slice := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{discoveryv1.LabelServiceName: app}}}
		for index := range podsEach {
			name, node := fmt.Sprint(app, "-", index), fmt.Sprint("node-", (i*podsEach+index)%nodes)
			put("shop", name, &corev1.Pod{Spec: corev1.PodSpec{NodeName: node}, ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{
				"app.kubernetes.io/name": app, "app.kubernetes.io/managed-by": "Helm", "helm.sh/chart": app + "-1.2.3",
				"statefulset.kubernetes.io/pod-name": name, "apps.kubernetes.io/pod-index": fmt.Sprint(index),
			}}})
			slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{name}, TargetRef: &corev1.ObjectReference{Kind: "Pod", Name: name}})
		}
		put("shop", app, &corev1.Service{Spec: spec})
		put("shop", app, slice)
	}
	return view
}

// BenchmarkResolveAll gathers every service's endpoints again, as after a node arrives, and reports the view's size.
func BenchmarkResolveAll(b *testing.B) {
	view := viewOfStatefulSets(b, 5000, 10, 1000, corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}})
	hosts := view.Hosts()
	for b.Loop() {
		view.epoch++
		for _, host := range hosts {
			view.Service(host.Name, "shop")
		}
	}
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
	runtime.KeepAlive(view)
}

// BenchmarkRouteByNode routes to a pod on every node.
func BenchmarkRouteByNode(b *testing.B) {
	for name, spec := range map[string]corev1.ServiceSpec{
		"Local":          {InternalTrafficPolicy: new(corev1.ServiceInternalTrafficPolicyLocal)},
		"PreferSameNode": {TrafficDistribution: new("PreferSameNode")},
	} {
		for _, nodes := range []int{30, 750, 5000} {
			b.Run(fmt.Sprint(name, "/", nodes), func(b *testing.B) {
				view := viewOfStatefulSets(b, 1, nodes, nodes, spec)
				for b.Loop() {
					view.Traffic("service-0.shop.svc.cluster.local", Client{Namespace: "shop"}).Routes[0].Send(view.NodeCallers())
				}
			})
		}
	}
}
