package placement_test

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zonewarden/zonewarden/test/placement"
)

func TestZonesStayEvenThroughScalingARolloutAndADrain(t *testing.T) {
	t.Parallel()
	web := newApp(t, "lopsided", abc(6, 3, 1), 12)
	web.expectEven("at first", web.deploy())
	for _, replicas := range []int{6, 7, 31, 9, 3, 14} {
		web.expectEven(fmt.Sprint("scaled to ", replicas), web.scale(replicas))
	}
	web.Image = "example.com/app:2"
	web.expectEven("after a rollout", web.deploy())
	web.expectEven("after a drain", web.zones(web.Drain(t.Context(), placement.NodeName(web.Pool, "b", 0))))
}

func TestPodsThatShareANodeGoFirst(t *testing.T) {
	t.Parallel()
	web := newApp(t, "sharing", abc(2, 2, 2), 6)
	// The oldest pods of each zone share its first node.
	cordon := func(cordoned bool) {
		for _, zone := range []string{"a", "b", "c"} {
			must(t, site.Cordon(t.Context(), placement.NodeName(web.Pool, zone, 1), cordoned))
		}
	}
	cordon(true)
	web.deploy()
	cordon(false)
	web.scale(9)
	eventually(t, func() error {
		nodes := map[string]bool{}
		for _, pod := range web.pods() {
			if cost := pod.Annotations[corev1.PodDeletionCost]; cost == "-1" || cost == "-2" {
				nodes[pod.Spec.NodeName] = true
			}
		}
		if len(nodes) != 6 {
			return fmt.Errorf("the six pods that stay longest are on %v", nodes)
		}
		return nil
	})
	web.expect("scaled down", web.scale(6), abc(2, 2, 2))
}

func TestNoPodWaitsForAZoneAndSkewIsReported(t *testing.T) {
	t.Parallel()
	web := newApp(t, "outage", abc(2, 2, 1), 6)
	c := placement.NodeName(web.Pool, "c", 0)
	must(t, site.Cordon(t.Context(), c, true))
	web.expect("with c tainted", web.deploy(), abc(3, 3, 0))

	must(t, site.Cordon(t.Context(), c, false))
	web.awaitEvent("ZoneSkew", "a=3 b=3 c=0, so 2 of 6 should move. Zonewarden evicts nothing: once each zone has room, run `kubectl rollout restart deployment/web -n outage`.")
	misplaced := func(want float64) {
		eventually(t, func() error {
			got, err := release.Metric(t.Context(), "zonewarden_placement_misplaced_pods", map[string]string{"namespace": web.Pool})
			if err == nil && got != want {
				err = fmt.Errorf("%v pods are misplaced, want %v", got, want)
			}
			return err
		})
	}
	misplaced(2)
	web.expect("scaled up", web.scale(9), abc(3, 3, 3))
	misplaced(0)

	full := web.sibling("full", 8)
	must(t, site.Load(t.Context(), web.Pool, c, 40))
	if got := full.deploy(); got["c"] > 0 {
		t.Errorf("pods are %v, so c is not full", got)
	}
}

func TestStrictStaysEvenOnTheWayDown(t *testing.T) {
	t.Parallel()
	web := newApp(t, "strict", abc(4, 2, 1), 12)
	web.Spread = "strict"
	web.deploy()
	web.awaitCosts(12)
	web.expect("scaled down", web.scale(3), abc(1, 1, 1))
}

func TestPartlyLabelledNodesAreAllUsed(t *testing.T) {
	t.Parallel()
	web := newApp(t, "partly", placement.Zones{"a": 1, "": 3}, 12)
	web.Spread = "strict"
	if got := web.deploy(); got["a"] > 6 {
		t.Errorf("pods are %v, want no more than half on the one labelled node", got)
	}
}

func TestPodsFollowDemand(t *testing.T) {
	t.Parallel()
	web := newApp(t, "demand", abc(3, 3, 3), 5)
	web.Spread = "demand"
	// The callers of each service are the pods of the one before it.
	second, third := web.sibling("second", 10), web.sibling("third", 10)
	second.Spread, third.Spread = "demand", "demand"
	serve := func(name, callers string) {
		_, err := site.Apply(t.Context(), fmt.Sprintf(`
{apiVersion: v1, kind: Service, metadata: {name: %[1]s}, spec: {selector: {app: %[1]s}, ports: [{name: http, port: 80}]}}
---
{apiVersion: networking.istio.io/v1, kind: DestinationRule, metadata: {name: %[1]s, annotations: {zonewarden.io/callers: app=%[2]s}}, spec: {host: %[1]s}}`,
			name, callers), "--namespace", web.Pool)
		must(t, err)
	}
	setCallers := func(zones placement.Zones) {
		web.kubectl("delete", "pods", "-l", "app=client", "--wait=false")
		for zone, count := range zones {
			for range count {
				must(t, site.Client.Create(t.Context(), &corev1.Pod{
					ObjectMeta: metav1.ObjectMeta{Namespace: web.Pool, GenerateName: "client-", Labels: map[string]string{"app": "client"}},
					Spec:       corev1.PodSpec{NodeName: placement.NodeName(web.Pool, zone, 0), Containers: []corev1.Container{{Name: "app", Image: "example.com/app"}}},
				}))
			}
		}
		client := web.sibling("client", 5)
		client.Image = "example.com/app"
		client.zones(client.Settle(t.Context()))
	}
	setCallers(abc(3, 1, 1))
	serve("web", "client")
	serve("second", "web")
	serve("third", "second")

	web.expect("5 replicas", web.deploy(), abc(3, 1, 1))
	web.expect("25 replicas", web.scale(25), abc(15, 5, 5))
	web.expect("10 replicas", web.scale(10), abc(6, 2, 2))
	second.expect("the second of a chain", second.deploy(), abc(6, 2, 2))
	third.expect("the third of a chain", third.deploy(), abc(6, 2, 2))

	setCallers(abc(1, 1, 3))
	eventually(t, func() error {
		for _, pod := range web.pods() {
			if site.ZoneOf(&pod) == "c" && pod.Annotations[corev1.PodDeletionCost] == "-21" {
				return nil
			}
		}
		return errors.New("the pods are not ranked by the new demand")
	})
	web.scale(20)
	web.expect("after a shift", web.scale(10), abc(2, 2, 6))

	unknown := web.sibling("unknown", 6)
	unknown.Spread = "demand"
	unknown.expect("with no known callers", unknown.deploy(), abc(2, 2, 2))
}
