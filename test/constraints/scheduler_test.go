// Package constraints_test compares what the checks say of users' own spread constraints with what
// the real scheduler does.
package constraints_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/check"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

const (
	byZone   = "topologyKey: topology.kubernetes.io/zone, "
	hard     = "whenUnsatisfiable: DoNotSchedule, "
	ownPods  = "labelSelector: {matchLabels: {app: web}}, "
	revision = "matchLabelKeys: [pod-template-hash], "
	honor    = "nodeTaintsPolicy: Honor, "
	sound    = hard + ownPods + revision + honor
	inZoneA  = "nodeSelector: {topology.kubernetes.io/zone: a}"
)

type trial struct {
	replicas            int
	constraint, podSpec string
	// before gives the labels of three pods in each of the zones a and b that are there first.
	before string
	// says is part of the one finding, and empty for none.
	says string
	// placed is the number of pods in the zones a, b and c, and then those left Pending.
	placed [4]int
}

var trials = map[string]trial{
	"sound":         {replicas: 6, constraint: byZone + sound, placed: [4]int{2, 2, 2, 0}},
	"missing-key":   {replicas: 3, constraint: "topologyKey: rack, " + sound, says: "every pod stays Pending", placed: [4]int{0, 0, 0, 3}},
	"tainted-zone":  {replicas: 6, constraint: byZone + hard + ownPods + revision, says: "3 of 6 pods stay Pending", placed: [4]int{1, 1, 1, 3}},
	"tainted-room":  {replicas: 3, constraint: byZone + hard + ownPods + revision, placed: [4]int{1, 1, 1, 0}},
	"tainted-host":  {replicas: 7, constraint: "topologyKey: kubernetes.io/hostname, " + hard + ownPods + revision, says: "4 of 7 pods stay Pending", placed: [4]int{1, 1, 1, 4}},
	"min-domains":   {replicas: 5, constraint: byZone + sound + "minDomains: 4", says: "2 of 5 pods stay Pending", placed: [4]int{1, 1, 1, 2}},
	"min-met":       {replicas: 6, constraint: byZone + sound + "minDomains: 3", placed: [4]int{2, 2, 2, 0}},
	"all-nodes":     {replicas: 3, constraint: byZone + sound + "nodeAffinityPolicy: Ignore", podSpec: inZoneA, says: "2 of 3 pods stay Pending", placed: [4]int{1, 0, 0, 2}},
	"one-zone":      {replicas: 3, constraint: byZone + sound, podSpec: inZoneA, says: "all in one zone", placed: [4]int{3, 0, 0, 0}},
	"old-revisions": {replicas: 3, constraint: byZone + hard + ownPods + honor, before: "app: web, pod-template-hash: old", says: "counts old pods", placed: [4]int{0, 0, 3, 0}},
	"new-revision":  {replicas: 3, constraint: byZone + sound, before: "app: web, pod-template-hash: old", placed: [4]int{1, 1, 1, 0}},
	"shared": {
		replicas: 3, constraint: byZone + hard + honor + "labelSelector: {matchLabels: {suite: shop}}", before: "app: till, suite: shop",
		says: "another workload's pods", placed: [4]int{0, 0, 3, 0},
	},
	"partly-labelled": {
		replicas: 3, constraint: "topologyKey: shelf, whenUnsatisfiable: ScheduleAnyway, " + ownPods,
		says: "missing from 2 of the nodes", placed: [4]int{3, 0, 0, 0},
	},
	"not-shared": {replicas: 3, constraint: byZone + sound, before: "app: till, suite: shop", placed: [4]int{1, 1, 1, 0}},
}

func TestTheSchedulerDoesWhatTheChecksSay(t *testing.T) {
	c, err := controlplane.Start(t.Context(), controlplane.Options{Scheduler: true, Controllers: true})
	must(t, err)
	t.Cleanup(c.Stop)
	must(t, c.AddNodes(t.Context(), controlplane.Layout{"eu/a": 1, "eu/b": 1, "eu/c": 1}))
	_, err = c.Kubectl(t.Context(), "label", "node", controlplane.NodeName("eu/a", 0), "shelf=top")
	must(t, err)
	tainted := controlplane.NewNode("eu/z", 0)
	tainted.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	must(t, c.Client.Create(t.Context(), tainted))

	var earlier, deployments []string
	for _, name := range slices.Sorted(maps.Keys(trials)) {
		must(t, c.AddNamespace(t.Context(), name, nil))
		earlier = append(earlier, trials[name].earlierPods(name)...)
		deployments = append(deployments, trials[name].deployment(name))
	}
	_, err = c.Apply(t.Context(), strings.Join(earlier, "\n---\n"))
	must(t, err)
	for name := range trials {
		must(t, c.SyncPods(t.Context(), name))
	}
	_, err = c.Apply(t.Context(), strings.Join(deployments, "\n---\n"))
	must(t, err)

	report, err := check.Run(t.Context(), check.Request{Sources: snapshot.Sources{Cluster: c.Config, Namespace: "default"}, Config: config.Default()})
	must(t, err)
	said := map[string][]string{}
	for _, finding := range report.Findings {
		said[finding.Namespace] = append(said[finding.Namespace], finding.Message)
	}
	for name, trial := range trials {
		t.Run(name, func(t *testing.T) {
			if got := said[name]; len(got) != min(1, len(trial.says)) || !strings.Contains(strings.Join(got, ""), trial.says) {
				t.Errorf("the checks say %q, want %q", got, trial.says)
			}
			must(t, controlplane.Eventually(t.Context(), func() error {
				if got := placement(t, c, name); got != trial.placed {
					return fmt.Errorf("the pods are %v, want %v", got, trial.placed)
				}
				return nil
			}))
		})
	}
}

func (trial trial) deployment(namespace string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: %s}
spec:
  replicas: %d
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, suite: shop, new: "yes"}}
    spec: {containers: [{name: app, image: example.com/app}], topologySpreadConstraints: [{maxSkew: 1, %s}], %s}
`, namespace, trial.replicas, trial.constraint, trial.podSpec)
}

func (trial trial) earlierPods(namespace string) []string {
	if trial.before == "" {
		return nil
	}
	var pods []string
	for i := range 6 {
		node := controlplane.NodeName([]string{"eu/a", "eu/b"}[i%2], 0)
		pods = append(pods, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: earlier-%d, namespace: %s, labels: {%s}}
spec: {nodeName: %s, containers: [{name: app, image: example.com/app}]}
`, i, namespace, trial.before, node))
	}
	return pods
}

// placement counts the Deployment's pods on which the scheduler has ruled.
func placement(t *testing.T, c *controlplane.Cluster, namespace string) (placed [4]int) {
	t.Helper()
	var pods corev1.PodList
	must(t, c.Client.List(t.Context(), &pods, client.InNamespace(namespace), client.HasLabels{"new"}))
	places := []string{controlplane.NodeName("eu/a", 0), controlplane.NodeName("eu/b", 0), controlplane.NodeName("eu/c", 0), corev1.PodReasonUnschedulable}
	for _, pod := range pods.Items {
		place := pod.Spec.NodeName
		for _, condition := range pod.Status.Conditions {
			place = cmp.Or(place, condition.Reason)
		}
		if at := slices.Index(places, place); at >= 0 {
			placed[at]++
		}
	}
	return placed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
