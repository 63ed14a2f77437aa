package chart_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

const (
	ourRows      = `localityLbSetting: {distribute: [{from: "*", to: {eu/a/*: 50, eu/b/*: 50}}]}`
	ourMark      = `zonewarden.io/weights: portEntry`
	ourCopies    = `, trafficPolicy: {loadBalancer: {simple: RANDOM, ` + ourRows + `}, portLevelSettings: [{port: {number: 80}, outlierDetection: {}}]}`
	usersSubsets = `subsets: [{name: v1, labels: {hash: old}` + ourCopies + `}, {name: v2, trafficPolicy: {loadBalancer: {localityLbSetting: {enabled: false}}}}]`
	balancedRule = `{metadata: {labels: {zonewarden.io/balance: enabled}, annotations: {zonewarden.io/drain: c, ` + ourMark + `}},
		spec: {host: web, ` + usersSubsets + `, trafficPolicy: {tls: {mode: SIMPLE}, outlierDetection: {interval: 1s},
		loadBalancer: {simple: RANDOM, ` + ourRows + `}, portLevelSettings: [{port: {number: 81}, outlierDetection: {}}]}}}`
	ownWeights = `{metadata: {labels: {a: b}}, spec: {host: web, subsets: [{name: v1, labels: {hash: old}}],
		trafficPolicy: {tls: {mode: SIMPLE}, loadBalancer: {simple: RANDOM, ` + ourRows + `}}}}`
)

// No server runs, so an update passes only if the API server finds it harmless.
func testHarmlessUpdates(t *testing.T, cluster *controlplane.Cluster) {
	install(t, cluster)
	config := rest.CopyConfig(cluster.Config)
	config.Impersonate.UserName = serviceAccount
	balancer, err := client.New(config, client.Options{})
	must(t, err)

	large := `{spec: {host: web, trafficPolicy: {outlierDetection: {}}, subsets: [` + numbered(100, `{name: s#, labels: {hash: old},
		trafficPolicy: {portLevelSettings: [`+numbered(16, `{port: {number: 1#}, loadBalancer: {simple: RANDOM}}`)+`]}}`) + `]}}`
	for _, c := range []struct {
		name, stored, want string
		edits              []string
	}{
		{"no change", balancedRule, nobody, nil},
		{"another tool's annotation", balancedRule, nobody, []string{"annotations: {", "annotations: {a: b, "}},
		{"a subset's labels", balancedRule, nobody, []string{"hash: old", "hash: new"}},
		{"a subset removed", balancedRule, nobody, []string{"{name: v1, labels: {hash: old}" + ourCopies + "}, ", ""}},
		{"a subset renamed", balancedRule, mutator, []string{"name: v2", "name: v3"}},
		{"an apply that drops a subset's weights", balancedRule, nobody, []string{ourCopies, ""}},
		{"a replace that drops all of ours", balancedRule, nobody, []string{ourCopies, "", ", " + ourRows, "", ", " + ourMark, ""}},
		{"weights without their mark", balancedRule, mutator, []string{", " + ourMark, ""}},
		{"another mark", balancedRule, mutator, []string{ourMark, ourMark + "2"}},
		{"other weights", balancedRule, mutator, []string{"eu/b", "eu/c"}},
		{"another host", balancedRule, mutator, []string{"host: web", "host: api"}},
		{"the label", balancedRule, mutator, []string{"balance: enabled", "balance: disabled"}},
		{"an annotation of ours", balancedRule, mutator, []string{"drain: c", "drain: d"}},
		{"an annotation of ours, removed", balancedRule, mutator, []string{"zonewarden.io/drain: c, ", ""}},
		{"no outlierDetection", balancedRule, mutator, []string{"outlierDetection: {interval: 1s},", ""}},
		{"no outlierDetection on a port", balancedRule, mutator, []string{"{number: 81}, outlierDetection: {}", "{number: 81}"}},
		{"another port", balancedRule, mutator, []string{"number: 81", "number: 82"}},
		{"a hash", balancedRule, mutator, []string{"simple: RANDOM", "consistentHash: {useSourceIp: true}"}},
		{"locality turned on", balancedRule, mutator, []string{"enabled: false", ""}},
		{"a setting that we hold a copy of", balancedRule, mutator, []string{"mode: SIMPLE", "mode: DISABLE"}},
		{"no change to the user's weights", ownWeights, nobody, nil},
		{"a subset's labels beside them", ownWeights, nobody, []string{"hash: old", "hash: new"}},
		{"tls beside them", ownWeights, nobody, []string{"mode: SIMPLE", "mode: DISABLE"}},
		{"their sum", ownWeights, validator, []string{"eu/b/*: 50", "eu/b/*: 40"}},
		{"their rows", ownWeights, validator, []string{ourRows, "localityLbSetting: {}"}},
		{"outlierDetection beside them", ownWeights, validator, []string{"tls:", "outlierDetection: {}, tls:"}},
		{"a port entry that hides them", ownWeights, validator, []string{"tls:", "portLevelSettings: [{port: {number: 80}}], tls:"}},
		{"a forged mark", ownWeights, mutator, []string{"labels: {a: b}", "annotations: {" + ourMark + "}"}},
		{"the largest rule that is compared", large, nobody, []string{"hash: old", "hash: new"}},
	} {
		stored := destinationRule(t, "v1", "default", strings.ReplaceAll(c.stored, "\t", " "))
		stored.SetName("zonewarden-harmless")
		must(t, controlplane.Eventually(t.Context(), func() error { return balancer.Create(t.Context(), stored) }))
		update := destinationRule(t, "v1", "default", strings.NewReplacer(append(c.edits, "\t", " ")...).Replace(c.stored))
		update.SetName(stored.GetName())
		update.SetResourceVersion(stored.GetResourceVersion())
		if err := stoppedBy(c.want, cluster.Client.Update(t.Context(), update)); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
		must(t, balancer.Delete(t.Context(), stored))
	}

	t.Run("we may create and delete only rules with our prefix", func(t *testing.T) {
		rule := destinationRule(t, "v1", "default", `spec: {host: web}`)
		must(t, controlplane.Eventually(t.Context(), func() error { return fenced(balancer.Create(t.Context(), rule.DeepCopy(), client.DryRunAll)) }))
		must(t, cluster.Client.Create(t.Context(), rule))
		must(t, fenced(balancer.Delete(t.Context(), rule)))
		must(t, cluster.Client.Delete(t.Context(), rule))
	})
}

func fenced(err error) error {
	if !strings.Contains(fmt.Sprint(err), "whose names begin with zonewarden-") {
		return fmt.Errorf("want the admission policy's refusal, got %w", err)
	}
	return nil
}

// numbered repeats an item of a list, with its number in place of each #.
func numbered(count int, item string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i))
	}
	return strings.Join(items, ", ")
}
