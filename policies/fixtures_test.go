package policies_test

import (
	"fmt"
	"strings"
)

const (
	outlier = "outlierDetection: {consecutive5xxErrors: 5, maxEjectionPercent: 100}"
	at      = "spec.trafficPolicy.loadBalancer.localityLbSetting"
	label   = "labels: {zonewarden.io/balance: enabled}"
)

// rule is the DestinationRule shop/web, given the inside of its metadata and its spec as YAML.
func rule(metadata, spec string) string {
	if !strings.HasPrefix(metadata, "name:") {
		metadata = "name: web, namespace: shop, " + metadata
	}
	if !strings.HasPrefix(spec, "host:") {
		spec = "host: web, " + spec
	}
	return "{apiVersion: networking.istio.io/v1, kind: DestinationRule, metadata: {" + metadata + "}, spec: {" + spec + "}}"
}

func setting(fields string) string {
	return "loadBalancer: {localityLbSetting: {" + fields + "}}"
}

func policy(fields ...string) string {
	return "trafficPolicy: {" + strings.Join(fields, ", ") + "}"
}

// rows is a rule with nothing but distribute.
func rows(rows ...string) string {
	return rule("", policy(setting("distribute: ["+strings.Join(rows, ", ")+"]")))
}

func row(from, to string) string {
	return fmt.Sprintf("{from: %q, to: {%s}}", from, to)
}

var anywhere = row("*", `"*": 100`)

// zones is a node in each of eu/eu-1a, eu/eu-1b and eu/eu-1c, and the Service shop/web with pods there.
func zones(pods ...int) []string {
	state := []string{"{kind: Service, metadata: {name: web, namespace: shop}, spec: {selector: {app: web}}}"}
	for i, count := range pods {
		zone := fmt.Sprintf("eu-1%c", 'a'+i)
		state = append(state, fmt.Sprintf("{kind: Node, metadata: {name: %s, labels: {topology.kubernetes.io/region: eu, topology.kubernetes.io/zone: %[1]s}}}", zone))
		for pod := range count {
			state = append(state, fmt.Sprintf("{kind: Pod, metadata: {name: %s-%d, namespace: shop, labels: {app: web, version: %[1]s}}, spec: {nodeName: %[1]s}}", zone, pod))
		}
	}
	return state
}

func namespaceWith(labels string) string {
	return "{kind: Namespace, metadata: {name: shop, labels: {" + labels + "}}}"
}

// deployment is the Deployment shop/web, given the inside of its spec and of its pods' spec.
func deployment(spec, podSpec string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {selector: {matchLabels: {app: web}}, " +
		"template: {metadata: {labels: {app: web}}, spec: {" + podSpec + "}}, " + spec + "}}"
}

func mesh(config string) string {
	return fmt.Sprintf("{kind: ConfigMap, metadata: {name: istio, namespace: istio-system}, data: {mesh: %q}}", config)
}

const (
	bareNode       = "{kind: Node, metadata: {name: bare}}"
	preferSameZone = "{kind: Service, metadata: {name: web, namespace: shop}, spec: {selector: {app: web}, trafficDistribution: PreferSameZone}}"
)

const (
	constraint  = "spec.template.spec.topologySpreadConstraints[0]"
	zoneKey     = "topology.kubernetes.io/zone"
	inZoneA     = "nodeSelector: {" + zoneKey + ": eu-1a}"
	taintedNode = "{kind: Node, metadata: {name: gpu, labels: {" + zoneKey + ": eu-1z}}, spec: {taints: [{key: gpu, effect: NoSchedule}]}}"
)

// constrained is a Deployment with one constraint, given its inside.
func constrained(replicas int, podSpec, constraint string) string {
	return deployment(fmt.Sprint("replicas: ", replicas), "topologySpreadConstraints: [{maxSkew: 1, "+constraint+"}], "+podSpec)
}

func soft(key string) string {
	return "topologyKey: " + key + ", whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}"
}

func hard(key, more string) string {
	return strings.Replace(soft(key), "ScheduleAnyway", "DoNotSchedule", 1) + ", matchLabelKeys: [pod-template-hash], " + more
}

// meshWide is the root namespace's rule for every host, given the inside of its trafficPolicy.
func meshWide(fields string) string {
	return rule("name: default, namespace: istio-system", `host: "*.local", `+policy(fields))
}

func subsets(count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf("{name: s%d}", i)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// manyZones is the Service shop/web with a pod in each of many zones.
func manyZones(count int) []string {
	state := zones()
	for i := range count {
		state = append(state, fmt.Sprintf("{kind: Pod, metadata: {name: p%d, namespace: shop, labels: {app: web, istio-locality: europe-west%d.europe-west%[2]d-%d}}}", i, i/3, i%3))
	}
	return state
}
