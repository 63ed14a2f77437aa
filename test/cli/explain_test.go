package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/explain"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

var zones = [4]string{"kr/a", "kr/b", "us/a", "us/b"}

func explained(t *testing.T, stdin string, args ...string) explain.Answer {
	t.Helper()
	return decode[explain.Answer](t, zonewarden(t, stdin, append([]string{"explain", "-o", "json"}, args...)...))
}

// liveAndFromFiles explains reviews from the API server, and wants the same from what kubectl prints.
func liveAndFromFiles(t *testing.T, namespace string, flags ...string) explain.Answer {
	t.Helper()
	args := append([]string{"reviews", "-n", namespace}, flags...)
	live := explained(t, "", append(args, "--kubeconfig", cluster.Kubeconfig)...)
	for format, kinds := range map[string]string{"yaml": "nodes,svc,pods,dr", "json": "nodes,svc,pods,endpointslices,dr"} {
		same(t, live, explained(t, kubectl(t, "get", kinds, "-n", namespace, "-o", format), append(args, "-f", "-")...))
	}
	return live
}

func fromKRA(t *testing.T, answer explain.Answer) (shares [4]float64) {
	t.Helper()
	row := answer.From[0]
	for i, zone := range zones {
		shares[i] = row.To[zone]
	}
	if row.Locality != "kr/a" || row.Fails != (shares == [4]float64{}) {
		t.Errorf("the first row is %+v", row)
	}
	return shares
}

func TestTheReferenceScenario(t *testing.T) {
	var own []string
	for _, zone := range zones {
		own = append(own, fmt.Sprintf("{from: %s/*, to: {%[1]s/*: 100}}", zone))
	}
	eachToItself := distribute(strings.Join(own, ", "))
	for _, row := range []struct {
		name, policy string
		pods         [4]int
		want         [4]float64
		hottest      float64
	}{
		{"no rule", "", [4]int{2, 2, 2, 2}, [4]float64{25, 25, 25, 25}, 1},
		{"enabled alone", inert, [4]int{2, 2, 2, 2}, [4]float64{25, 25, 25, 25}, 1},
		{"failover", failover, [4]int{2, 2, 2, 2}, [4]float64{100, 0, 0, 0}, 1},
		{"failover, zone gone", failover, [4]int{0, 2, 2, 2}, [4]float64{0, 100, 0, 0}, 1.5},
		{"failover, region gone", failover, [4]int{0, 0, 2, 2}, [4]float64{0, 0, 50, 50}, 1},
		{"failover, one pod", failover, [4]int{1, 2, 2, 2}, [4]float64{100, 0, 0, 0}, 1.75},
		{"distribute", eachToItself, [4]int{2, 2, 2, 2}, [4]float64{100, 0, 0, 0}, 1},
		{"distribute, zone gone", eachToItself, [4]int{0, 2, 2, 2}, [4]float64{}, 1},
		{"distribute abroad", distribute("{from: kr/a/*, to: {us/a/*: 20, us/b/*: 80}}"), [4]int{2, 2, 2, 2}, [4]float64{0, 0, 20, 80}, 1.55},
	} {
		t.Run(row.name, func(t *testing.T) {
			namespace := newNamespace(t, "warn")
			if row.policy != "" {
				apply(t, namespace, rule("reviews", "reviews", row.policy))
			}
			pods, whatIf := controlplane.Layout{}, []string{"reviews", "-n", namespace, "--kubeconfig", cluster.Kubeconfig}
			for i, zone := range zones {
				if pods[zone] = row.pods[i]; row.pods[i] == 0 {
					pods[zone], whatIf = 2, append(whatIf, "--fail", zone)
				}
			}
			setPods(t, namespace, "reviews", pods)
			predicted := explained(t, "", whatIf...)
			for _, zone := range predicted.Failed {
				delete(pods, zone)
			}
			setPods(t, namespace, "reviews", pods)
			answer := liveAndFromFiles(t, namespace)
			same(t, row.want, fromKRA(t, answer))
			same(t, row.hottest, answer.HottestLoad)
			predicted.Failed = nil
			same(t, answer, predicted)
		})
	}
}

func TestTwoDeploymentsBehindAServiceWithNoRuleSplitEvenly(t *testing.T) {
	namespace := newNamespace(t, "")
	for version, zone := range map[string]string{"v1": "kr/a", "v2": "kr/b"} {
		must(t, cluster.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: "reviews", Version: version, Pods: controlplane.Layout{zone: 1}}))
	}
	answer := liveAndFromFiles(t, namespace)
	same(t, map[string]float64{"v1": 50, "v2": 50}, answer.Versions)
	same(t, [4]float64{50, 50, 0, 0}, fromKRA(t, answer))
}

func TestThePreviewIsWhatTheBalancerWrites(t *testing.T) {
	namespace := newNamespace(t, "")
	setPods(t, namespace, "reviews", controlplane.Layout{"kr/a": 1, "kr/b": 4, "us/a": 2, "us/b": 2})
	apply(t, namespace, rule("reviews", "reviews", failover))
	preview := liveAndFromFiles(t, namespace, "--balanced")
	kubectl(t, "label", "dr", "reviews", "zonewarden.io/balance=enabled", "-n", namespace)
	kubectl(t, "wait", "dr", "reviews", "--for", "jsonpath={.spec.trafficPolicy.loadBalancer.localityLbSetting.distribute[0].from}", "--timeout", "2m", "-n", namespace)
	written := liveAndFromFiles(t, namespace)
	same(t, preview.Distribute, written.Distribute)
	same(t, preview.From, written.From)
	same(t, "the balancer has written weights", written.Reason)
	// The balancer's weights are no fault of the rule, in the cluster or in a copy of it.
	same(t, nil, summary(t, checkLive(t, cluster.Kubeconfig, "", "-n", namespace)))
	same(t, nil, summary(t, zonewarden(t, kubectl(t, "get", "dr", "-n", namespace, "-o", "yaml"), "check", "-o", "json", "-")))
}

func TestExplainLaysAFileOverTheCluster(t *testing.T) {
	namespace := newNamespace(t, "")
	setPods(t, namespace, "reviews", everywhere)
	apply(t, namespace, rule("reviews", "reviews", failover))
	changed := rule("reviews", "reviews", distribute(`{from: "*", to: {us/*: 100}}`))
	answer := explained(t, changed, "reviews", "-n", namespace, "-f", "-", "--cluster", "--kubeconfig", cluster.Kubeconfig)
	same(t, [4]float64{0, 0, 50, 50}, fromKRA(t, answer))
}
