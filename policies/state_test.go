package policies_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/controllers/audit"
	"github.com/zonewarden/zonewarden/policies"
)

func TestStoredObjects(t *testing.T) {
	service := func(namespace, metadata string) string {
		return "{kind: Service, metadata: {name: web, namespace: " + namespace + ", " + metadata + "}}"
	}
	for name, c := range map[string]struct{ state, want []string }{
		"all is well": {state: []string{
			namespaceWith("zonewarden.io/mode: warn, zonewarden.io/spread: strict, zonewarden.io/balance: enabled"),
			service("shop", "labels: {zonewarden.io/balance: disabled}, annotations: {zonewarden.io/standby: none}"), mesh("{}"),
		}},
		"a Namespace": {state: []string{namespaceWith("zonewarden.io/mode: wran, zonewarden.io/spreads: soft")}, want: []string{
			`warn [unknown-annotation] metadata.labels["zonewarden.io/spreads"]: is not one of Zonewarden's keys, so it has no effect. Did you mean "zonewarden.io/spread"?`,
			`warn [unknown-annotation] metadata.labels["zonewarden.io/mode"]: "wran" has no effect. Write enforce, warn or disabled.`,
		}},
		"a Namespace's spread": {state: []string{namespaceWith("zonewarden.io/spread: hard")}, want: []string{
			`warn [unknown-annotation] metadata.labels["zonewarden.io/spread"]: "hard" has no effect. Write soft, strict, demand or disabled.`,
		}},
		"a Service": {state: []string{service("shop", "annotations: {zonewarden.io/balance: enabled}")}, want: []string{
			`warn [unknown-annotation] metadata.annotations["zonewarden.io/balance"]: has no effect here. It belongs among the labels of a DestinationRule, a Service or a Namespace.`,
		}},
		"a Service's standby": {state: []string{service("shop", "annotations: {zonewarden.io/standby: eu/a}")}, want: []string{
			`warn [unknown-annotation] metadata.annotations["zonewarden.io/standby"]: "eu/a" does not parse, so no weights are written. Give "none", or up to 8 regions such as "us-east-1, us-west-2".`,
		}},
		"an excluded namespace": {state: []string{service("kube-system", "annotations: {zonewarden.io/balance: enabled}")}},
		"the mesh": {state: []string{mesh("localityLbSetting: {failover: [{from: eu, to: eu}]}")}, want: []string{
			`warn [mesh-config-invalid] data.mesh: localityLbSetting fails over from "eu" to "eu", which must be two different regions. istiod rejects all of this configuration and keeps its last good one, or its defaults after a restart.`,
		}},
		"callers": {state: append(zones(2, 2), rule(label+", annotations: {zonewarden.io/callers: 'app=web; app=wbe'}", policy(outlier))), want: []string{
			`warn [unknown-annotation] metadata.annotations["zonewarden.io/callers"]: "shop:app=wbe" matches no ready pod, so it adds nothing to demand. Correct it; for pods elsewhere, write "namespace:" first.`,
		}},
		"callers, and no pod known": {state: append(zones(0, 0), rule(label+", annotations: {zonewarden.io/callers: app=wbe}", policy(outlier)))},
		"a Service in another namespace": {state: []string{service("store", ""), rule("", policy(outlier))}, want: []string{
			`warn [unknown-host] spec.host: "web" means a Service of this namespace, and none is known, so the rule has no effect. Did you mean "web.store.svc.cluster.local"?`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", c.state...)
			sweep := audit.Sweep{Evaluator: w.evaluator, View: w.view}
			var got []string
			for _, result := range append(sweep.State(), sweep.Rules()...) {
				got = append(got, lines(result.Findings)...)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestANamesakeElsewhereProvesNothingOfUnlistedServices(t *testing.T) {
	w := newWorld(t, "")
	must(t, w.view.PutJSON(cluster.Services, cluster.Key{Namespace: "store", Name: "web"}, []byte("{}")))
	for namespace, want := range map[string]string{"shop": "", "istio-system": "warn unknown-host"} {
		stored := w.readRule(rule("name: web, namespace: "+namespace, policy(outlier)))
		if got := brief(lines(w.evaluator.DestinationRule(stored, nil, policies.Options{}))); got != want {
			t.Errorf("in %s: got %q, want %q", namespace, got, want)
		}
	}
}
