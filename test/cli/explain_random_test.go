package cli_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/explain"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/controlplane"
)

func pick[Item any](random *rand.Rand, items ...Item) Item {
	return items[random.IntN(len(items))]
}

// randomRules returns a service's rule, which has the subsets v1 and v2, and at times a sibling.
func randomRules(random *rand.Rand, name string) string {
	const outlier = "outlierDetection: {maxEjectionPercent: 100}"
	const off = "loadBalancer: {localityLbSetting: {enabled: false}}"
	policy := pick(random, outlier, outlier, failover,
		outlier+", loadBalancer: {simple: LEAST_REQUEST}",
		outlier+", loadBalancer: {localityLbSetting: {failoverPriority: [topology.kubernetes.io/region]}}",
		outlier+", portLevelSettings: [{port: {number: 8080}, "+outlier+"}]",
		"loadBalancer: {simple: RANDOM}")
	var subsets []string
	for _, version := range []string{"v1", "v2"} {
		own := pick(random, "", "", off, "loadBalancer: {simple: ROUND_ROBIN}", "connectionPool: {tcp: {maxConnections: 9}}")
		subsets = append(subsets, fmt.Sprintf("{name: %s, labels: {version: %[1]s}, trafficPolicy: {%s}}", version, own))
	}
	annotation := pick(random, "", "", `zonewarden.io/max-overload-percent: "5"`, `zonewarden.io/max-overload-percent: "80"`,
		"zonewarden.io/drain: kr/b", "zonewarden.io/callers: app=svc-0")
	rules := istio("DestinationRule", name+", labels: {role: main}, annotations: {"+annotation+"}",
		"host: "+name+", trafficPolicy: {"+policy+"}, subsets: ["+strings.Join(subsets, ", ")+"]")
	if random.IntN(5) == 0 {
		rules += istio("DestinationRule", name+"-more", "host: "+name+", subsets: [{name: all, labels: {app: "+name+"}}]")
	}
	return rules
}

// explainAll answers many questions from one reading of the cluster.
func explainAll(t *testing.T, namespace string, questions []explain.Question, balanced bool) []*explain.Answer {
	t.Helper()
	configuration := config.Default()
	taken, err := snapshot.Take(t.Context(), configuration.NewView(), snapshot.Sources{Cluster: cluster.Config, Namespace: namespace})
	must(t, err)
	var answers []*explain.Answer
	for _, question := range questions {
		question.Namespace, question.Caller.Namespace, question.Config, question.Balanced = namespace, namespace, &configuration, balanced
		answer, err := explain.Ask(taken.View, question)
		must(t, err)
		answers = append(answers, answer)
	}
	return answers
}

func TestThePreviewAndTheControllerAgreeOnRandomRules(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	namespace := newNamespace(t, "warn")
	var rules strings.Builder
	var questions []explain.Question
	for i := range 24 {
		name := fmt.Sprint("svc-", i)
		for _, version := range []string{"v1", "v2"} {
			pods := controlplane.Layout{}
			for _, zone := range zones {
				pods[zone] = pick(random, 0, 1, 1, 2, 3)
			}
			must(t, cluster.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: name, Version: version, Pods: pods}))
		}
		rules.WriteString(randomRules(random, name))
		for _, subset := range []string{"", "v1", "v2"} {
			questions = append(questions, explain.Question{Host: name, Scope: locality.Scope{Subset: subset}})
		}
	}
	apply(t, namespace, rules.String())
	before, previews := explainAll(t, namespace, questions, false), explainAll(t, namespace, questions, true)
	kubectl(t, "label", "dr", "-l", "role=main", "zonewarden.io/balance=enabled", "-n", namespace)

	must(t, controlplane.Eventually(t.Context(), func() error {
		events := kubectl(t, "get", "events", "-n", namespace, "-o", `jsonpath={range .items[*]}[{.involvedObject.name} {.reason}]{end}`)
		for i, got := range explainAll(t, namespace, questions, false) {
			want := previews[i]
			if want.Blocked != "" {
				if event := "[" + questions[i].Host + " " + want.Blocked + "]"; !strings.Contains(events, event) {
					return fmt.Errorf("no Event %s in %s", event, events)
				}
				want = before[i]
			}
			diff := cmp.Diff(want.Distribute, got.Distribute, cmp.Comparer(locality.SameRows)) + cmp.Diff(want.From, got.From)
			if diff != "" || want.Mode != got.Mode {
				return fmt.Errorf("%s, %v: previewed %s, got %s:\n%s", got.Host, got.Scope, want.Mode, got.Mode, diff)
			}
		}
		return nil
	}))

	outcomes := map[string]int{}
	for _, preview := range previews {
		outcomes[preview.Blocked]++
		outcomes[string(preview.Mode)+preview.Blocked]++
	}
	for _, outcome := range []string{"distribute", "failover", "even", "Invalid", "SharedPolicy"} {
		if outcomes[outcome] == 0 {
			t.Errorf("no rule was %s: %v", outcome, outcomes)
		}
	}
}
