package integration_test

import (
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

const (
	inert     = "locality-inert"
	weightSum = "weight-sum"
	both      = "distribute-with-outlier-detection"
)

func TestEveryAPIVersionIsChecked(t *testing.T) {
	for _, version := range []string{"v1", "v1beta1", "v1alpha3"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			n := newMeshNamespace(t, shared)
			inVersion := func(name string) string {
				return edit(t, example(t, name), "networking.istio.io/v1\n", "networking.istio.io/"+version+"\n")
			}
			for _, rule := range []string{inert, weightSum, both} {
				n.expect(inVersion("denied/"+rule), denied(rule))
				must(t, n.check(inVersion("denied/"+rule), denied(rule), "--server-side"))
			}
			if stored := n.kubectl("get", "destinationrules", "-o", "name"); stored != "" {
				t.Errorf("a denied rule was stored: %s", stored)
			}
			n.expect(inVersion("failover"), clean)
			n.expect(inVersion("denied/"+inert), denied(inert))
		})
	}
}

func TestOneAnswerHasEveryFaultWithItsPath(t *testing.T) {
	t.Parallel()
	n := newMeshNamespace(t, shared)
	manifest := edit(t, example(t, "denied/"+both), "us/a/*: 50", "us/a/*: 40")
	n.expect(manifest, denied(both, weightSum))
	output, _ := n.apply(manifest)
	if path := "spec.trafficPolicy.loadBalancer.localityLbSetting.distribute[1]"; !strings.Contains(output.Stderr, path) {
		t.Errorf("the denial does not name %s:\n%s", path, output.Stderr)
	}
}

func TestNamespaceModes(t *testing.T) {
	for mode, want := range map[string]verdict{
		"enforce":  denied(inert),
		"warn":     warned(inert),
		"disabled": clean,
		"misspelt": denied(inert),
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			newMeshNamespace(t, shared, "zonewarden.io/mode="+mode).expect(example(t, "denied/"+inert), want)
		})
	}
}

func TestExcludedNamespacesAreLeftAlone(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"kube-system", "zonewarden-system"} {
		n := namespace{t: t, cluster: shared, name: name}
		must(t, n.check(example(t, "denied/"+inert), clean, "--dry-run=server"))
		if got := n.dryRunConstraints(example(t, "deployment")); len(got) > 0 {
			t.Errorf("a Deployment in %s got %v", name, got)
		}
	}
}

func TestIgnoreAnnotation(t *testing.T) {
	lowCap := edit(t, example(t, "failover"), "maxEjectionPercent: 100", "maxEjectionPercent: 10")
	for _, test := range []struct {
		name, rule, manifest string
		before, after        verdict
	}{
		{"silences a warning", "ejection-cap", lowCap, warned("ejection-cap"), clean},
		{"silences an exemptable denial", both, example(t, "denied/"+both), denied(both), clean},
		{"cannot silence any other denial", weightSum, example(t, "denied/"+weightSum), denied(weightSum), denied(weightSum)},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			n := newMeshNamespace(t, shared)
			n.expect(test.manifest, test.before)
			n.expect(withMetadata(t, test.manifest, "annotations: {zonewarden.io/ignore: "+test.rule+"}"), test.after)
		})
	}
}

func TestAnUpdateIsDeniedOnlyForNewFaults(t *testing.T) {
	t.Parallel()
	n := newMeshNamespace(t, shared, "zonewarden.io/mode=disabled")
	const krRow = "          - {from: kr/*, to: {kr/*: 70, us/*: 20}}\n"
	oneFault := example(t, "denied/"+weightSum)
	twoFaults := edit(t, oneFault, "us/*: 80", "us/*: 60")
	n.expect(twoFaults, clean)
	n.kubectl("label", "namespace", n.name, "zonewarden.io/mode-")

	t.Log("a label, a finalizer, another order of rows and a partial repair all go through")
	n.expect(withMetadata(t, twoFaults, "labels: {team: shop}"), warned(weightSum))
	n.expect(withMetadata(t, twoFaults, "finalizers: [example.com/hold]"), warned(weightSum))
	n.expect(edit(t, twoFaults, krRow, "")+krRow, warned(weightSum))
	n.expect(oneFault, warned(weightSum))

	t.Log("the repaired row cannot be broken again")
	n.expect(twoFaults, verdict{Denied: []string{weightSum}, Warned: []string{weightSum}})

	t.Log("a faulty rule can finish being deleted")
	n.expect(withMetadata(t, oneFault, "finalizers: [example.com/hold]"), warned(weightSum))
	n.kubectl("delete", "destinationrule", "reviews", "--wait=false")
	n.kubectl("patch", "destinationrule", "reviews", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	if left := n.kubectl("get", "destinationrules", "-o", "name"); left != "" {
		t.Errorf("still there: %s", left)
	}
}

// Each warning needs one of the ServiceAccount's watches to work.
func TestWarningsFollowTheCluster(t *testing.T) {
	t.Parallel()
	n := newMeshNamespace(t, shared)
	failover := example(t, "failover")
	weights := edit(t, example(t, "denied/"+weightSum), "kr/*: 70", "kr/*: 80")

	n.expect(edit(t, failover, "host: reviews", "host: reviews."+n.name), warned("unknown-host"))
	n.expect(edit(t, weights, "          - {from: us/*, to: {us/*: 80, kr/*: 20}}\n", ""), warned("uncovered-source"))
	n.expect(failover, clean)

	n.setPods("reviews", controlplane.Layout{"kr/a": 1, "kr/b": 6, "us/a": 2, "us/b": 2})
	n.expect(withMetadata(t, failover, "labels: {team: shop}"), warned("zone-overload"))
}

func TestVerdictsAreCountedByRule(t *testing.T) {
	n := newMeshNamespace(t, shared)
	count := func() float64 {
		value, err := sharedRelease.Metric(t.Context(), "zonewarden_admission_findings_total", map[string]string{"rule": inert, "severity": "deny"})
		must(t, err)
		return value
	}
	n.expect(example(t, "denied/"+inert), denied(inert))
	before := count()
	must(t, n.check(example(t, "denied/"+inert), denied(inert)))
	if got := count() - before; got != 1 {
		t.Errorf("one denial was counted %v times", got)
	}
}
