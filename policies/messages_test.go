package policies_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonewarden/zonewarden/policies"
)

type messageCase struct {
	config string
	object string
	state  []string
	want   []string
}

var dnsEntry = `{kind: ServiceEntry, metadata: {name: db, namespace: shop}, spec: {hosts: [db.example.test], resolution: DNS,
  endpoints: [{address: a.example.test, locality: eu/eu-1a}, {address: b.example.test, locality: eu/eu-1b}]}}`

var messageCases = map[string]messageCase{
	"enabled alone": {object: rule("", policy(setting("enabled: true"))), want: []string{
		"deny [locality-inert] " + at + ": does nothing, so traffic goes to every zone. Add outlierDetection for failover, or distribute for fixed weights.",
	}},
	"inert in a port entry": {object: rule("", policy(outlier, "portLevelSettings: [{port: {number: 80}, "+setting("")+"}]")), want: []string{
		"deny [locality-inert] spec.trafficPolicy.portLevelSettings[0].loadBalancer.localityLbSetting: does nothing, so traffic goes to every zone. A port entry inherits nothing: give it its own outlierDetection, or distribute.",
	}},
	"inert with no top-level policy": {object: rule("", "subsets: [{name: a, "+policy(setting(""))+"}]"), want: []string{
		"deny [locality-inert] spec.subsets[0].trafficPolicy.loadBalancer.localityLbSetting: does nothing, so traffic goes to every zone. Add outlierDetection for failover, or distribute for fixed weights. " +
			"If another rule for this host has the outlierDetection, apply that one first.",
	}},
	"passthrough": {object: rule("", policy(outlier, "loadBalancer: {simple: PASSTHROUGH, localityLbSetting: {}}")), want: []string{
		"deny [locality-inert] " + at + ": does nothing, because PASSTHROUGH picks no endpoint. Remove one of the two.",
	}},
	"a repeated subset": {object: rule("", policy(outlier)+", subsets: [{name: a}, {name: a, "+policy(setting(""))+"}]"), want: []string{
		"deny [locality-inert] spec.subsets[1].trafficPolicy.loadBalancer.localityLbSetting: never applies, because its entry repeats an earlier name or port, or has none. Merge it into that entry or remove it.",
	}},
	"sum": {object: rows(row("eu/a/*", "eu/a/*: 70, eu/b/*: 20")), want: []string{
		"deny [weight-sum] " + at + `.distribute[0].to: the weights from "eu/a/*" total 90, so they are not the percentages that traffic follows. Make them total 100.`,
	}},
	"a sum that wraps to 100 in 32 bits": {object: rows(row("*", "eu/a/*: 4294967295, eu/b/*: 101")), want: []string{
		"deny [weight-sum] " + at + `.distribute[0].to: the weights from "*" total 4294967396, so they are not the percentages that traffic follows. Make them total 100.`,
		"deny [weight-range] " + at + `.distribute[0].to["eu/a/*"]: 4294967295 is not a percentage, so traffic cannot follow it. Use 1 to 100.`,
		"deny [weight-range] " + at + `.distribute[0].to["eu/b/*"]: 101 is not a percentage, so traffic cannot follow it. Use 1 to 100.`,
	}},
	"zero, even when off": {object: rule("", policy(setting("enabled: false, distribute: ["+row("*", "eu/a/*: 0, eu/b/*: 100")+"]"))), want: []string{
		"deny [weight-range] " + at + `.distribute[0].to["eu/a/*"]: a weight of 0 does not drain a locality: it still gets traffic. Leave the key out.`,
	}},
	"both": {object: rule("", policy(outlier, setting("distribute: ["+anywhere+"]"))+", subsets: [{name: a}, {name: b}]"), want: []string{
		"deny [distribute-with-outlier-detection] " + at + ".distribute: with both distribute and outlierDetection, traffic never fails over beyond the listed localities. " +
			"Drop one of them, or replace distribute with the label zonewarden.io/balance=enabled, or keep both with the annotation zonewarden.io/ignore=distribute-with-outlier-detection.",
	}},
	"weights and failover": {object: rule("", policy(setting("failover: [{from: eu, to: us}], distribute: ["+anywhere+"]"))), want: []string{
		"deny [distribute-with-failover] " + at + ".failover: is ignored beside distribute, so traffic does not fail over. Remove one of the two.",
	}},
	"patterns": {object: rows(row("eu//a", "eu/a*: 50, eu/b/c/d: 50")), want: []string{
		"deny [locality-syntax] " + at + `.distribute[0].from: "eu//a" has an empty segment, so it does not match what it seems to. Write "region/zone/*", "region/*" or "*".`,
		"deny [locality-syntax] " + at + `.distribute[0].to["eu/a*"]: "eu/a*" has a * that is not the whole last segment, so it does not match what it seems to. Write "region/zone/*", "region/*" or "*".`,
		"deny [locality-syntax] " + at + `.distribute[0].to["eu/b/c/d"]: "eu/b/c/d" has more than three segments, so it does not match what it seems to. Write "region/zone/*", "region/*" or "*".`,
	}},
	"overlaps": {object: rows(row("eu/a/*", `eu/a: 50, eu/a/*: 50`), row("eu", `"*": 50, eu/*: 50`), row("eu/b/*", `"*": 100`)), want: []string{
		"deny [locality-overlap] " + at + `.distribute[1].from: Istio refuses "eu" after "eu/a/*" as an overlap. Write "eu/*".`,
		"deny [locality-overlap] " + at + `.distribute[2].from: "eu/b/*" never applies, because the earlier "eu" matches first. Move the narrower row up, or remove one.`,
		"deny [locality-overlap] " + at + `.distribute[0].to["eu/a"]: overlaps "eu/a/*", so the split changes at random from one push to the next. Name each locality once.`,
		"deny [locality-overlap] " + at + `.distribute[1].to["eu/*"]: overlaps "*", so the split changes at random from one push to the next. Name each locality once.`,
	}},
	"failover entries": {object: rule("", policy(outlier, setting("failover: [{from: eu/a, to: us}, {from: us, to: us}], failoverPriority: [tier, topology.kubernetes.io/zone]"))), want: []string{
		"deny [failover-syntax] " + at + `.failover[0].from: "eu/a" is not a region, so the entry never matches. Name one region; its zones fail over to each other by themselves.`,
		"deny [failover-syntax] " + at + `.failover[1]: "us" fails over to itself, so no other region is preferred. Name another region, or remove the entry.`,
		"deny [failover-syntax] " + at + `.failoverPriority[1]: "topology.kubernetes.io/zone" and failover both order localities, which Istio refuses. Remove the topology keys, or failover.`,
	}},
	"two modes": {object: rule("", policy("loadBalancer: {localityLbSetting: {}, zoneAwareLbSetting: {}}")), want: []string{
		"deny [zone-aware-conflict] " + at + ": is ignored beside zoneAwareLbSetting, even one that is off. Remove one of the two.",
	}},
	"balanced": {object: rule(label, policy(outlier)+", subsets: [{name: a, "+policy("loadBalancer: {simple: RANDOM}")+"}]")},
	"balanced with no outlierDetection": {object: rule(label, "subsets: [{name: a}, {name: b}]"), want: []string{
		"deny [balance-invalid] spec.trafficPolicy: without outlierDetection, balanced traffic cannot fail over. Add it.",
	}},
	"balanced with a bare port entry": {object: rule(label, policy(outlier, "portLevelSettings: [{port: {number: 80}}, {port: {number: 81}, "+setting("enabled: false")+"}]")), want: []string{
		"deny [balance-invalid] spec.trafficPolicy.portLevelSettings[0]: without outlierDetection, balanced traffic cannot fail over. A port entry inherits nothing: add it here.",
	}},
	"balanced and off": {object: rule(label, policy(outlier, setting("enabled: false"))), want: []string{
		`deny [balance-invalid] metadata.labels["zonewarden.io/balance"]: locality is off or PASSTHROUGH in every policy, so there is nothing to balance. Remove the label, or turn locality on.`,
	}},
	"balanced, misspelt": {object: rule(`labels: {zonewarden.io/balance: "true"}`, policy(outlier)), want: []string{
		`deny [balance-invalid] metadata.labels["zonewarden.io/balance"]: "true" does not turn the balancer on. Write "enabled", or remove the label.`,
	}},
	"balanced against its own settings": {
		object: rule(label+", ownerReferences: [{controller: true}], annotations: {zonewarden.io/max-overload-percent: 20%, zonewarden.io/drain: eu/a/1}",
			`host: "*.shop", `+policy(outlier, setting("failover: [{from: eu, to: us}], failoverPriority: [tier]"))),
		want: []string{
			"deny [balance-invalid] spec.host: a wildcard covers many services, and one set of weights would overload some. Write a rule for each service.",
			"deny [balance-invalid] metadata.ownerReferences: the controller that owns this rule would undo the weights. Remove the balance label.",
			`deny [balance-invalid] metadata.annotations["zonewarden.io/max-overload-percent"]: "20%" does not parse, so no weights are written. Give a whole number from 0 to 1000.`,
			`deny [balance-invalid] metadata.annotations["zonewarden.io/drain"]: "eu/a/1" does not parse, so no weights are written. Give a list of zones such as "eu/a, eu/b", which "eu/a/1" is not.`,
			"deny [balance-invalid] " + at + ".failover: would be ignored while there are weights. Remove it, or the balance label.",
			"deny [balance-invalid] " + at + ".failoverPriority: has keys besides region, zone and subzone, which would be ignored while there are weights. Remove it, or the balance label.",
		}},
	"lost in a port entry": {object: rule("", policy(outlier, "portLevelSettings: [{port: {number: 443}, tls: {}}]")+", subsets: [{name: a}]"), want: []string{
		"warn [locality-lost] spec.trafficPolicy.portLevelSettings[0]: a port entry inherits nothing, so port 443 gets an even spread instead of plain failover. Repeat loadBalancer and outlierDetection here.",
	}},
	"turned back on by a subset": {object: rule("", policy(outlier, setting("enabled: false"))+", subsets: [{name: a, "+policy("loadBalancer: {simple: RANDOM}")+"}]"), want: []string{
		`warn [locality-lost] spec.subsets[0].trafficPolicy.loadBalancer: replaces the parent's whole, so subset "a" gets plain failover instead of an even spread. Repeat the locality setting here.`,
	}},
	"works in part": {object: rule("", policy(setting(""))+", subsets: [{name: a, "+policy(outlier)+"}]"), want: []string{
		"warn [locality-lost] " + at + `: works for subset "a", but traffic that names no subset has no outlierDetection and goes to every zone. Add it there.`,
	}},
	"one destination": {object: rows(row("eu/a/*", "eu/a/*: 100"), anywhere), want: []string{
		"warn [single-destination] " + at + `.distribute[0].to: calls from "eu/a/*" fail once "eu/a/*" has no ready pod. Give a second locality at least 1.`,
	}},
	"default ejection cap": {object: rule("", policy("outlierDetection: {}", setting(""))), want: []string{
		"warn [ejection-cap] spec.trafficPolicy.outlierDetection.maxEjectionPercent: at most 10% of the pods can be ejected, so a failing zone keeps its traffic. Set it to 34 or more.",
	}},
	"no ejection, no cap": {object: rule("", policy("outlierDetection: {consecutive5xxErrors: 0}", setting("")))},
	"cap under the largest zone": {object: rule("", policy("outlierDetection: {maxEjectionPercent: 40}", setting(""))), state: zones(3, 2, 2), want: []string{
		"warn [ejection-cap] spec.trafficPolicy.outlierDetection.maxEjectionPercent: at most 40% of the pods can be ejected, so a failing zone keeps its traffic. Set it to 43 or more.",
	}},
	"hash": {object: rule("", policy(outlier, "loadBalancer: {consistentHash: {useSourceIp: true}}")), want: []string{
		"warn [hash-with-locality] spec.trafficPolicy.loadBalancer.consistentHash: outlierDetection turns locality on, so one key reaches different pods from different zones. Set localityLbSetting.enabled: false.",
	}},
	"hash in a mesh with locality off": {
		object: rule("", policy(outlier, "loadBalancer: {consistentHash: {useSourceIp: true}}")),
		state:  []string{mesh("localityLbSetting: {enabled: false}")},
	},
	"near misses": {object: rows(row("eu-1a", "eu/eu-1b/*: 50, eu/eu-1x/*: 25, mars/*: 25"), anywhere), state: zones(2, 2, 2), want: []string{
		"warn [unknown-locality] " + at + `.distribute[0].from: "eu-1a" is a zone; write "eu/eu-1a/*". As it stands it matches nothing.`,
		"warn [unknown-locality] " + at + `.distribute[0].to["eu/eu-1x/*"]: "eu/eu-1x/*" matches no node or entry, so it has no effect. Did you mean "eu/eu-1a/*"?`,
		"warn [unknown-locality] " + at + `.distribute[0].to["mars/*"]: "mars/*" matches no node or entry, so it has no effect. Correct it, unless it is in another cluster.`,
	}},
	"a zone in failover": {object: rule("", policy(outlier, setting("failover: [{from: eu, to: eu-1b}]"))), state: zones(2, 2, 2), want: []string{
		"warn [unknown-locality] " + at + `.failover[0].to: "eu-1b" is a zone; write its region, "eu". Zones of one region fail over to each other by themselves.`,
	}},
	"a drain of nothing": {object: rule(label+", annotations: {zonewarden.io/drain: 'eu-1a, eu/eu-1b, eu/z'}", policy(outlier)), state: zones(2, 2, 2), want: []string{
		`warn [unknown-locality] metadata.annotations["zonewarden.io/drain"]: "eu/z" matches no zone, so nothing is drained. Write "region/zone", or "region/*" for a whole region.`,
	}},
	"a subset's black hole": {
		object: rule("", policy(setting("distribute: ["+row("eu/eu-1a/*", "eu/eu-1a/*: 50, eu/eu-1b/*: 50")+", "+anywhere+"]"))+", subsets: [{name: canary, labels: {version: eu-1c}}]"),
		state:  zones(2, 2, 2), want: []string{
			"warn [black-hole] " + at + `.distribute[0].to: no ready endpoint of subset "canary" is in these localities, so calls from "eu/eu-1a/*" fail. Add a locality that has one, such as "eu/eu-1c/*".`,
		}},
	"no pods yet": {object: rows(row("*", "eu/eu-1a/*: 50, eu/eu-1b/*: 50")), state: zones(0, 0, 0)},
	"uncovered": {object: rows(row("eu/eu-1a/*", `"*": 100`)), state: zones(2, 2, 2), want: []string{
		"warn [uncovered-source] " + at + `.distribute: no row matches callers in "eu/eu-1b", "eu/eu-1c", so they send to every zone. Add rows for them, or a last row from "*".`,
	}},
	"the last pod": {object: rule("", policy(outlier)), state: zones(1, 4, 4), want: []string{
		`warn [zone-overload] spec.trafficPolicy.outlierDetection: each pod in "eu/eu-1a" gets 3.0 times the mean load, with demand from the zones' allocatable CPU (a guess). Label the workload zonewarden.io/spread=strict, or label this rule zonewarden.io/balance=enabled.`,
	}},
	"overloaded, and the label would be refused": {object: rule("ownerReferences: [{controller: true}]", policy(outlier)), state: zones(1, 4, 4), want: []string{
		`warn [zone-overload] spec.trafficPolicy.outlierDetection: each pod in "eu/eu-1a" gets 3.0 times the mean load, with demand from the zones' allocatable CPU (a guess). Label the workload zonewarden.io/spread=strict.`,
	}},
	"overloaded by the Service's preference": {object: rule("", policy("tls: {}")), state: append(zones(1, 4, 4), preferSameZone), want: []string{
		`warn [zone-overload] spec.host: each pod in "eu/eu-1a" gets 3.0 times the mean load, with demand from the zones' allocatable CPU (a guess). Label the workload zonewarden.io/spread=strict.`,
	}},
	"uneven pods, and no locality": {object: rule("", policy("tls: {}")), state: zones(1, 4, 4)},
	"hash under the Service's preference": {object: rule("", policy("loadBalancer: {consistentHash: {useSourceIp: true}}")), state: []string{preferSameZone}, want: []string{
		"warn [hash-with-locality] spec.trafficPolicy.loadBalancer.consistentHash: locality is on, so one key reaches different pods from different zones. Set localityLbSetting.enabled: false.",
	}},
	"the mesh's black hole": {
		object: rule("", policy("tls: {}")),
		state:  append(zones(2, 2, 0), mesh("localityLbSetting: {distribute: [{from: eu/eu-1c/*, to: {eu/eu-1c/*: 100}}]}")), want: []string{
			`warn [black-hole] spec.host: the mesh's distribute applies here, and no ready endpoint is where it sends calls from "eu/eu-1c/*", so they fail. Give this rule a localityLbSetting of its own, or one with enabled: false.`,
		}},
	"balanced with the default cap": {object: rule(label, policy("outlierDetection: {}")), state: zones(2, 2, 2), want: []string{
		"warn [ejection-cap] spec.trafficPolicy.outlierDetection.maxEjectionPercent: at most 10% of the pods can be ejected, so a failing zone keeps its traffic. Set it to 34 or more.",
	}},
	"a row holds three of four zones": {object: rule(label, policy("outlierDetection: {maxEjectionPercent: 40}")), state: zones(4, 2, 2, 2), want: []string{
		"warn [ejection-cap] spec.trafficPolicy.outlierDetection.maxEjectionPercent: at most 40% of the pods can be ejected, so a failing zone keeps its traffic. Set it to 50 or more.",
	}},
	"the mesh's failover and the default cap": {object: rule("", policy("outlierDetection: {}")), state: []string{mesh("localityLbSetting: {failover: [{from: eu, to: us}]}")}, want: []string{
		"warn [ejection-cap] spec.trafficPolicy.outlierDetection.maxEjectionPercent: at most 10% of the pods can be ejected, so a failing zone keeps its traffic. Set it to 34 or more.",
	}},
	"a circuit breaker alone": {object: rule("", policy("outlierDetection: {}")), state: []string{bareNode}},
	"a cloud's zones, with no node": {object: rows(row("us-east-1a/*", "us-east-1/us-east-1a/*: 50, europe-west4-b: 50")), want: []string{
		"warn [unknown-locality] " + at + `.distribute[0].from: "us-east-1a" is a zone; write "us-east-1/us-east-1a/*". As it stands it matches nothing.`,
		"warn [unknown-locality] " + at + `.distribute[0].to["europe-west4-b"]: "europe-west4-b" is a zone; write "europe-west4/europe-west4-b/*". As it stands it matches nothing.`,
	}},
	"a region named like a cloud's zone": {
		object: rule("", policy(outlier, setting("failover: [{from: eastus-1, to: eu}]"))),
		state:  append(zones(2, 2, 2)[:4], "{kind: Node, metadata: {name: x, labels: {topology.kubernetes.io/region: eastus-1, topology.kubernetes.io/zone: x}}}"),
	},
	"the nearest name is taken": {object: rows(row("*", "eu/eu-1a/*: 50, eu/eu-1b/*: 50")), state: zones(2), want: []string{
		"warn [unknown-locality] " + at + `.distribute[0].to["eu/eu-1b/*"]: "eu/eu-1b/*" matches no node or entry, so it has no effect. Correct it, unless it is in another cluster.`,
	}},
	"no node has a zone": {object: rule("", policy(outlier, setting(""))), state: []string{bareNode}, want: []string{
		"warn [locality-unlabelled] " + at + ": no node has a zone, so locality does nothing. Label the nodes with topology.kubernetes.io/region and topology.kubernetes.io/zone.",
	}},
	"AKS without zones": {
		object: rule(label, policy(outlier)),
		state:  []string{`{kind: Node, metadata: {name: x, labels: {topology.kubernetes.io/region: eastus, topology.kubernetes.io/zone: "0"}}}`}, want: []string{
			"warn [locality-unlabelled] spec.trafficPolicy.outlierDetection: no node has a zone, so locality does nothing. Label the nodes with topology.kubernetes.io/region and topology.kubernetes.io/zone.",
		}},
	"a pod outside the zones": {
		object: rule(label, policy(outlier)),
		state:  append(zones(2, 2, 2), bareNode, "{kind: Pod, metadata: {name: x, namespace: shop, labels: {app: web}}, spec: {nodeName: bare}}"), want: []string{
			"warn [locality-unlabelled] spec.trafficPolicy.outlierDetection: some pods run on nodes that have no zone, so callers in a zone pass them over. Label every node with topology.kubernetes.io/region and topology.kubernetes.io/zone.",
		}},
	"an idle node outside the zones": {object: rule(label, policy(outlier)), state: append(zones(2, 2, 2), bareNode)},
	"priorities": {object: rule("", policy(outlier, setting("failoverPriority: [app=web, rack, kubernetes.io/hostname, app=shop]"))), state: zones(2, 2, 2), want: []string{
		"warn [priority-ineffective] " + at + `.failoverPriority[1]: no pod of the service has the label "rack", so it ranks none above another. Istio copies only topology labels and the hostname from nodes: put it on the pods.`,
		"warn [priority-ineffective] " + at + `.failoverPriority[3]: "app" is repeated, and Istio gives every mention the last value, so the list sets no order among values. Name each key once; to order regions, use failover.`,
	}},
	"an older sibling": {object: rule("", policy(outlier)), state: append(zones(1, 4, 4), rule(`name: first, namespace: shop, creationTimestamp: "2026-01-01T00:00:00Z"`, policy("tls: {}"))), want: []string{
		`warn [shadowed-rule] spec.trafficPolicy: DestinationRule "shop/first" comes first and has a trafficPolicy for this host, so this one has no effect. Merge the two.`,
	}},
	"outlierDetection from a sibling": {
		object: rule("", "subsets: [{name: a, "+policy(setting(""))+"}]"),
		state:  []string{rule("name: first, namespace: shop", policy(outlier))},
	},
	"name.namespace": {object: rule("", "host: web.shop, "+policy(outlier)), state: zones(2, 2, 2), want: []string{
		`warn [unknown-host] spec.host: "web.shop" matches no service, as Istio expands only names with no dot, so the rule has no effect. Write "web.shop.svc.cluster.local".`,
	}},
	"a Service still to come": {object: rule("", "host: later, "+policy(outlier)), state: zones(2, 2, 2)},
	"headless": {object: rule("", policy(outlier)), state: []string{"{kind: Service, metadata: {name: web, namespace: shop}, spec: {clusterIP: None}}"}, want: []string{
		`warn [unknown-host] spec.host: "web" is headless, so callers pick the pod and locality has no effect. Use a Service with a cluster IP, or an entry with STATIC resolution.`,
	}},
	"priority on DNS": {object: rule("", `host: "*.example.test", `+policy(outlier, setting("failoverPriority: [topology.kubernetes.io/zone]"))), state: []string{dnsEntry}, want: []string{
		"deny [dns-failover-priority] " + at + `.failoverPriority: "db.example.test" resolves by DNS in several localities, and istiod crashes on this pair when a proxy connects. Use failover, or remove the list.`,
	}},
	"a selector that misses": {object: deployment("replicas: 3", "topologySpreadConstraints: [{topologyKey: rack}]"), want: []string{
		"warn [spread-ineffective] spec.template.spec.topologySpreadConstraints[0].labelSelector: does not match this Deployment's pods, so they are not spread. Copy spec.selector here.",
	}},
	"a hard key that no node has": {object: constrained(6, "", hard("rack", "")), state: zones(0, 0, 0), want: []string{
		"warn [spread-unschedulable] " + constraint + `.topologyKey: no node that the pods can use has the label "rack", so every pod stays Pending. Correct the key, or label the nodes.`,
	}},
	"a soft key that no node has": {object: constrained(6, "", soft("rack")), state: zones(0, 0, 0), want: []string{
		"warn [spread-ineffective] " + constraint + `.topologyKey: no node that the pods can use has the label "rack", so they are not spread. Correct the key, or label the nodes.`,
	}},
	"a soft key that some nodes lack": {object: constrained(6, "", soft(zoneKey)), state: append(zones(0, 0), bareNode), want: []string{
		"warn [spread-ineffective] " + constraint + `.topologyKey: the label "topology.kubernetes.io/zone" is missing from 1 of the nodes that the pods can use, so the scheduler shuns those and gathers the pods on the rest. Label every node.`,
	}},
	"a key, and no node known": {object: constrained(6, "", hard("rack", ""))},
	"a tainted zone": {object: constrained(5, "", hard(zoneKey, "")), state: append(zones(0, 0), taintedNode), want: []string{
		"warn [spread-unschedulable] " + constraint + `: counts "eu-1z", where the pods cannot run, as an empty domain, so 3 of 5 pods stay Pending. Set nodeTaintsPolicy: Honor.`,
	}},
	"a tainted zone, honoured":  {object: constrained(5, "", hard(zoneKey, "nodeTaintsPolicy: Honor")), state: append(zones(0, 0), taintedNode)},
	"a tainted zone, tolerated": {object: constrained(5, "tolerations: [{operator: Exists}]", hard(zoneKey, "")), state: append(zones(0, 0), taintedNode)},
	"a tainted zone, with room": {object: constrained(2, "", hard(zoneKey, "")), state: append(zones(0, 0), taintedNode)},
	"affinity ignored": {object: constrained(3, inZoneA, hard(zoneKey, "nodeAffinityPolicy: Ignore")), state: zones(0, 0), want: []string{
		"warn [spread-unschedulable] " + constraint + `: counts "eu-1b", where the pods cannot run, as an empty domain, so 2 of 3 pods stay Pending. Set nodeAffinityPolicy: Honor.`,
	}},
	"minDomains": {object: constrained(4, "", hard(zoneKey, "minDomains: 3")), state: zones(0, 0), want: []string{
		"warn [spread-unschedulable] " + constraint + ".minDomains: is 3, but the nodes that the pods can use make only 2, so 2 of 4 pods stay Pending. Lower it, or add nodes in another domain.",
	}},
	"one eligible zone": {object: constrained(4, inZoneA, soft(zoneKey)), state: zones(0, 0), want: []string{
		"warn [spread-ineffective] " + constraint + ": spreads nothing, because the nodes that the pods can use are all in one zone. Add such nodes in another.",
	}},
	"one eligible zone, and one replica": {object: constrained(1, inZoneA, soft(zoneKey)), state: zones(0, 0)},
	"soft, in a cluster of one zone":     {object: constrained(4, "", soft(zoneKey)), state: zones(0)},
	"old revisions": {object: constrained(4, "", "topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}"), want: []string{
		"warn [spread-ineffective] " + constraint + ": counts old pods during a rollout, so the new ones can end up uneven. Add matchLabelKeys: [pod-template-hash].",
	}},
	"another workload's pods": {
		object: constrained(4, "", "topologyKey: "+zoneKey+", labelSelector: {}"),
		state:  append(zones(1, 1), "{kind: Pod, metadata: {name: x, namespace: shop, labels: {app: till}}, spec: {nodeName: eu-1a}}"), want: []string{
			"warn [spread-ineffective] " + constraint + ".labelSelector: also counts another workload's pods, so this one's can gather in one place. Copy spec.selector here.",
		}},
	"a wide selector, and no other pods": {object: constrained(4, "", "topologyKey: "+zoneKey+", labelSelector: {}"), state: zones(1, 1)},
	"a wildcard's settings are lost": {object: rule(label, policy(outlier)), state: []string{meshWide("tls: {mode: ISTIO_MUTUAL}, connectionPool: {tcp: {maxConnections: 9}}")}, want: []string{
		`warn [inherited-policy-lost] spec.trafficPolicy: this rule replaces DestinationRule "istio-system/default" ("*.local") whole, so the host loses its tls, connectionPool. Repeat that here.`,
	}},
	"subsets alone lose the wildcard's failover": {object: rule("", "subsets: [{name: a}]"), state: []string{meshWide(outlier)}, want: []string{
		`warn [inherited-policy-lost] spec.host: this rule replaces DestinationRule "istio-system/default" ("*.local") whole, so the host loses its outlierDetection. Repeat that here.`,
	}},
	"a wildcard's settings are repeated":  {object: rule("", policy(outlier, "tls: {mode: DISABLE}")), state: []string{meshWide("tls: {mode: ISTIO_MUTUAL}")}},
	"a sibling repeats them":              {object: rule("", "subsets: [{name: a}]"), state: []string{meshWide(outlier), rule("name: first, namespace: shop", policy(outlier))}},
	"a wildcard's entry for another port": {object: rule("", policy(outlier)), state: append(zones(), meshWide("portLevelSettings: [{port: {number: 443}, tls: {mode: SIMPLE}}]"))},
	"ambient": {object: rule(label, policy(outlier)), state: append(zones(2, 2, 2), namespaceWith("istio.io/dataplane-mode: ambient")), want: []string{
		"warn [ambient-ignored] spec.trafficPolicy.outlierDetection: the service is in ambient mode with no waypoint, so only sidecars and gateways follow this. Label the Service istio.io/use-waypoint, or give it trafficDistribution: PreferSameZone.",
	}},
	"no load is guessed for ztunnel": {object: rule("", policy(outlier)), state: append(zones(1, 4, 4), namespaceWith("istio.io/dataplane-mode: ambient"))},
	"warmup": {object: rule(label, policy(outlier, "loadBalancer: {warmup: {duration: 60s}}")), state: zones(2, 1, 2), want: []string{
		`warn [warmup-ineffective] spec.trafficPolicy.loadBalancer: warmup cannot ramp a pod that is alone in its zone while locality is on, as in "eu/eu-1b". Run two or more in each zone, or set localityLbSetting.enabled: false.`,
	}},
	"warmup with company":     {object: rule("", policy(outlier, "loadBalancer: {warmup: {duration: 60s}}")), state: zones(2, 2, 2)},
	"warmup with no locality": {object: rule("", policy("loadBalancer: {warmup: {duration: 60s}}")), state: zones(1, 1, 1)},
	"keys of a rule": {object: rule("labels: {zonewarden.io/balanced: enabled, zonewarden-test: x}, annotations: {zonewarden.io/spread: soft, zonewarden.com/drain: a}", ""), want: []string{
		`warn [unknown-annotation] metadata.labels["zonewarden.io/balanced"]: is not one of Zonewarden's keys, so it has no effect. Did you mean "zonewarden.io/balance"?`,
		`warn [unknown-annotation] metadata.annotations["zonewarden.com/drain"]: is not one of Zonewarden's keys, so it has no effect. Did you mean "zonewarden.io/drain"?`,
		`warn [unknown-annotation] metadata.annotations["zonewarden.io/spread"]: has no effect here. It belongs among the labels of a workload or a Namespace.`,
	}},
	"keys of a workload": {
		object: `{apiVersion: apps/v1, kind: StatefulSet, metadata: {labels: {zonewarden.io/balance: enabled, owner: zonewarden.io/x}, annotations: {copy: '{"zonewarden.io/x": 1}'}},
			spec: {selector: {}, template: {metadata: {labels: {zonewarden.io/balance: enabled, zonewarden.io/spread: strict}}, spec: {}}}}`, want: []string{
			`warn [unknown-annotation] metadata.labels["zonewarden.io/balance"]: has no effect here. It belongs among the labels of a DestinationRule, a Service or a Namespace.`,
			`warn [unknown-annotation] spec.template.metadata.labels["zonewarden.io/spread"]: has no effect here. It belongs among the labels of a workload or a Namespace.`,
		}},
	"name.namespace, with no Service known": {object: rule("", "host: web.shop, "+policy(outlier)), want: []string{
		`warn [unknown-host] spec.host: "web.shop" matches no service, as Istio expands only names with no dot, so the rule has no effect. Write "web.shop.svc.cluster.local".`,
	}},
	"a Rollout's old revisions": {
		object: strings.Replace(constrained(4, "", hard("rack", "")), "apps/v1, kind: Deployment", "argoproj.io/v1alpha1, kind: Rollout", 1), want: []string{
			"warn [spread-ineffective] " + constraint + ": counts old pods during a rollout, so the new ones can end up uneven. Add matchLabelKeys: [rollouts-pod-template-hash].",
		}},
	"a host with no namespace": {object: rule("", "host: web.svc.cluster.local, "+policy(outlier)), want: []string{
		`warn [unknown-host] spec.host: "web.svc.cluster.local" lacks its namespace, so the rule has no effect. Write "web.shop.svc.cluster.local".`,
	}},
	"a namespace that istiod does not read": {
		object: rule("", policy(outlier)), state: []string{namespaceWith(""), mesh("discoverySelectors: [{matchLabels: {mesh: inside}}]")}, want: []string{
			"warn [unknown-host] spec.host: the mesh's discoverySelectors leave out this namespace, so istiod never reads the rule. Label the namespace to match them.",
		}},
	"the mesh's outlierDetection, before the entry": {
		object: rule("", "host: db.example.test, "+policy(setting(""))), state: []string{mesh("defaultTrafficPolicy: {outlierDetection: {consecutive5xxErrors: 5}}")},
	},
	"priority on DNS in an older Istio": {
		config: "istio: {version: '1.28'}", object: rule("", "host: db.example.test, "+policy(outlier, setting("failoverPriority: [topology.kubernetes.io/zone]"))), state: []string{dnsEntry}, want: []string{
			"warn [priority-ineffective] " + at + ".failoverPriority: this version of Istio ignores it for a host that resolves by DNS. Use failover, or remove the list.",
		}},
	"overloaded in one of several clusters": {config: "istio: {multiCluster: true}", object: rule("", policy(outlier)), state: zones(1, 4, 4), want: []string{
		`warn [zone-overload] spec.trafficPolicy.outlierDetection: each pod in "eu/eu-1a" gets 3.0 times the mean load, with demand from the zones' allocatable CPU (a guess), counting only this cluster. Label the workload zonewarden.io/spread=strict.`,
	}},
	"weights for another cluster":          {config: "istio: {multiCluster: true}", object: rows(row("*", "us/a/*: 50, us/b/*: 50")), state: zones(2, 2, 2)},
	"an inherited label ends the overload": {object: rule("", policy(outlier)), state: append(zones(1, 4, 4), namespaceWith("zonewarden.io/balance: enabled"))},
	"an inherited label that cannot apply": {object: rows(anywhere), state: append(zones(2, 2, 2), namespaceWith("zonewarden.io/balance: enabled"))},
	"an inherited label denies nothing": {
		config: "rules: {ejection-cap: deny}", object: rule("", policy("outlierDetection: {}")), state: append(zones(2, 2, 2), namespaceWith("zonewarden.io/balance: enabled")), want: []string{
			"warn [ejection-cap] spec.trafficPolicy.outlierDetection.maxEjectionPercent: at most 10% of the pods can be ejected, so a failing zone keeps its traffic. Set it to 34 or more.",
		}},
	"an inherited label excuses nothing": {
		config: "rules: {ejection-cap: deny}", object: rule("", policy("outlierDetection: {}", setting(""))), state: append(zones(2, 2, 2), namespaceWith("zonewarden.io/balance: enabled")), want: []string{
			"deny [ejection-cap] spec.trafficPolicy.outlierDetection.maxEjectionPercent: at most 10% of the pods can be ejected, so a failing zone keeps its traffic. Set it to 34 or more.",
		}},
	"too many subsets for the zones": {object: rule(label, policy(outlier)+", subsets: "+subsets(120)), state: manyZones(60), want: []string{
		"deny [balance-invalid] spec: has 121 combinations of subset and port over 60 localities, so its weights would not fit in one object. Split the service, or remove the balance label.",
	}},
	"a standby that does not parse": {object: rule(label+", annotations: {zonewarden.io/standby: 'none, us'}", policy(outlier)), want: []string{
		`deny [balance-invalid] metadata.annotations["zonewarden.io/standby"]: "none, us" does not parse, so no weights are written. Give "none", or up to 8 regions such as "us-east-1, us-west-2".`,
	}},
	"a zone as the standby": {object: rule(label+", annotations: {zonewarden.io/standby: us-east-1a}", policy(outlier)), want: []string{
		`warn [unknown-locality] metadata.annotations["zonewarden.io/standby"]: "us-east-1a" is a zone; write its region, "us-east-1". Zones of one region fail over to each other by themselves.`,
	}},
	"a standby makes the label work in several clusters": {
		config: "istio: {multiCluster: true}", object: rule("annotations: {zonewarden.io/standby: us}", policy(outlier)), state: zones(1, 4, 4), want: []string{
			`warn [zone-overload] spec.trafficPolicy.outlierDetection: each pod in "eu/eu-1a" gets 3.0 times the mean load, with demand from the zones' allocatable CPU (a guess), counting only this cluster. Label the workload zonewarden.io/spread=strict, or label this rule zonewarden.io/balance=enabled.`,
		}},
	"control characters": {object: rows(row("eu/\x1b[2J\n/*", `"*": 99`)), want: []string{
		"deny [weight-sum] " + at + `.distribute[0].to: the weights from "eu/\x1b[2J\n/*" total 99, so they are not the percentages that traffic follows. Make them total 100.`,
	}},
}

func TestMessages(t *testing.T) {
	for name, c := range messageCases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, newWorld(t, c.config, c.state...).admit(c.object, "")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestEveryCheckHasAMessageCase(t *testing.T) {
	var wanted []string
	for _, c := range messageCases {
		wanted = append(wanted, c.want...)
	}
	for _, check := range policies.Checks() {
		if check.OnlyIn == "" && !slices.ContainsFunc(wanted, func(line string) bool { return strings.Contains(line, "["+check.ID+"]") }) {
			t.Errorf("no case shows %s", check.ID)
		}
	}
}
