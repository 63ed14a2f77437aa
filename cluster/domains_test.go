package cluster_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
)

func putNode(t testing.TB, view *cluster.View, name, zone, labels, rest string) {
	t.Helper()
	if zone != "" {
		labels += "topology.kubernetes.io/zone: " + zone
	}
	node := &corev1.Node{}
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, "{metadata: {labels: {kubernetes.io/hostname: host-%s, %s}}, %s}", name, labels, rest), node); err != nil {
		t.Fatal(err)
	}
	if err := view.Put(cluster.Key{Name: name}, node); err != nil {
		t.Fatal(err)
	}
}

func nodeFilter(t testing.TB, podSpec string) workload.NodeFilter {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte("spec: {template: {spec: {" + podSpec + "}}}"))
	if err != nil {
		t.Fatal(err)
	}
	read, err := workload.Deployment.Read(string(text))
	if err != nil {
		t.Fatal(err)
	}
	return read.NodeFilter()
}

func mixedNodes(t *testing.T) *cluster.View {
	view := cluster.New(cluster.Options{})
	putNode(t, view, "a1", "a", "cores: '8', ", "")
	putNode(t, view, "a2", "a", "cores: '8', ", "")
	putNode(t, view, "b1", "b", "cores: '2', ", "spec: {taints: [{key: spot, effect: PreferNoSchedule}]}")
	putNode(t, view, "b2", "b", "", "spec: {unschedulable: true}")
	putNode(t, view, "c1", "c", "karpenter.sh/nodepool: gpu, ", "spec: {taints: [{key: gpu, value: large, effect: NoSchedule}]}")
	putNode(t, view, "c2", "c", "", "status: {conditions: [{type: Ready, status: Unknown}]}")
	putNode(t, view, "bare", "", "", "")
	return view
}

func TestDomainsAreThoseOfTheNodesThatAPodCanUse(t *testing.T) {
	type counts = map[string]int
	terms := func(terms string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}"
	}
	plain := cluster.Domains{Usable: counts{"a": 2, "b": 1}, Repelling: counts{"b": 1, "c": 2}, Unlabelled: 1}
	view := mixedNodes(t)
	for podSpec, want := range map[string]cluster.Domains{
		"": plain,
		"tolerations: [{key: gpu, value: small}]":                                    plain,
		"tolerations: [{key: gpu, operator: Exists, effect: NoExecute}]":             plain,
		"tolerations: [{key: gpu, value: large}]":                                    {Usable: counts{"a": 2, "b": 1, "c": 1}, Repelling: counts{"b": 1, "c": 1}, Unlabelled: 1, Karpenter: true},
		"tolerations: [{operator: Exists}]":                                          {Usable: counts{"a": 2, "b": 2, "c": 2}, Unlabelled: 1, Karpenter: true},
		"nodeSelector: {cores: '8'}":                                                 {Usable: counts{"a": 2}},
		"nodeSelector: {kubernetes.io/hostname: host-a2}":                            {Usable: counts{"a": 1}},
		"nodeSelector: {team: none-yet}":                                             {Karpenter: true},
		terms("{matchExpressions: [{key: cores, operator: Lt, values: ['4']}]}, {}"): {Usable: counts{"b": 1}},
		terms("{matchFields: [{key: metadata.name, operator: In, values: [a1]}]}"):   {Usable: counts{"a": 1}},
	} {
		want.Nodes, want.Labelled = 7, 6
		if diff := cmp.Diff(&want, view.Domains(nodeFilter(t, podSpec), corev1.LabelTopologyZone), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", podSpec, diff)
		}
	}
}

func TestDomainsFollowTheNodes(t *testing.T) {
	view := mixedNodes(t)
	expect := func(want map[string]int) {
		t.Helper()
		if diff := cmp.Diff(want, view.Domains(workload.NodeFilter{}, corev1.LabelTopologyZone).Usable); diff != "" {
			t.Error(diff)
		}
	}
	expect(map[string]int{"a": 2, "b": 1})
	putNode(t, view, "c2", "c", "", "")
	view.Delete(cluster.Nodes, cluster.Key{Name: "b1"})
	putNode(t, view, "a1", "a", "cores: '8', ", "status: {allocatable: {cpu: 7}}")
	expect(map[string]int{"a": 2, "c": 1})
}

func TestNodesThatTakeNoOrdinaryPodAreNoDemand(t *testing.T) {
	got := map[string]float64{}
	for _, caller := range mixedNodes(t).NodeCallers() {
		got[caller.Locality.Zone] = caller.Demand
	}
	if diff := cmp.Diff(map[string]float64{"": 1, "a": 2, "b": 1, "c": 0}, got); diff != "" {
		t.Error(diff)
	}
}

// BenchmarkDomains takes the worst case, in which each node has a label of its own.
func BenchmarkDomains(b *testing.B) {
	view := cluster.New(cluster.Options{})
	for i := range 5000 {
		putNode(b, view, fmt.Sprint(i), fmt.Sprint("z", i%3), fmt.Sprintf("id: n%d, ", i), "")
	}
	b.Run("known filter", func(b *testing.B) {
		for b.Loop() {
			view.Domains(workload.NodeFilter{}, corev1.LabelTopologyZone)
		}
	})
	b.Run("after a node changed", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			putNode(b, view, "0", fmt.Sprint("z", i%3), "", "")
			view.Domains(workload.NodeFilter{}, corev1.LabelTopologyZone)
		}
	})
}
