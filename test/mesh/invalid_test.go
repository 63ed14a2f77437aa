package mesh

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/sjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/ruleschema"
	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/mesh/random"
)

// These list values of each field as JSON, sound and not, with spaces between them.
const (
	durations = `"5s" "1m30s" "0.5s" "0s" "-1s" "1ms" "1500us" "10us" "1d" "5" "" null`
	counts    = `0 1 100 101 -1 2147483647 2147483648 4294967296`
	booleans  = `true true false`
	files     = `"/etc/file" "/etc/file" ""`
	hosts     = `"web" "Web.shop" "*" "*.shop" "*-a.shop" "*a.shop" "a*.shop" "a.*" "web." "web..a" "a.1" "10.0.0.1" "::1" "web:80" "a/b" "a_b" "-a" "" null`
	names     = `"v1" "V1" "v1.2" "v_1" "" "a-" null`
)

var ruleValues = map[string]string{
	"metadata.name":                     `"a.b" "A" "a_b" "" null`,
	"metadata.labels":                   `{"a":"b"} {"a/b/c":"d"} {"a":"b:c"}`,
	"metadata.annotations":              `{"a":"b:c"} {"a:b":"c"}`,
	"spec.host":                         hosts,
	"spec.exportTo":                     `[] ["."] ["*"] ["~"] [".","default"] ["a","b"] ["a","a"] ["*","a"] ["a.b"] ["default"] [""] [null]`,
	"spec.workloadSelector":             `{} {"matchLabels":{"a":"b"}} {"matchLabels":{"a":"*"}} {"matchLabels":{"":"b"}} {"matchLabels":{"a":"` + strings.Repeat("b", 64) + `"}}`,
	"spec.subsets.0.name":               names,
	"spec.subsets.1":                    `{"name":"v1"} {"name":"v2"} {} null`,
	"spec.subsets.0.labels":             `{"A.b/c":"d"} {"a":""} {"a":"*"} {"a/b/c":"d"} {"":"d"} {"a":"b-"} {"a":"` + strings.Repeat("b", 64) + `"} {"` + strings.Repeat("a", 64) + `":"b"}`,
	"spec.trafficPolicy":                `{} null {"portLevelSettings":[]} {"portLevelSettings":[{"port":{"number":80}}]} {"portLevelSettings":[{"tls":{}}]} {"portLevelSettings":[null]}`,
	"spec.trafficPolicy.proxyProtocol":  `{} {"version":"V2"} {"version":"V3"}`,
	"spec.trafficPolicy.retryBudget":    `{} {"percent":20.5} {"percent":101}`,
	"spec.trafficPolicy.tunnel":         `{"targetHost":"a.b","targetPort":80} {"targetHost":"10.0.0.1","targetPort":80,"protocol":"POST"} {"targetHost":"a:b","targetPort":80} {"targetHost":"a","targetPort":0} {"targetHost":"a","targetPort":80,"protocol":"GET"} {}`,
	"spec.subsets.0.trafficPolicy":      `{} {"tls":{}}`,
	"spec.trafficPolicy.connectionPool": `{} {"tcp":{}} {"http":null}`,
}

// blockValues go into a traffic policy or a port's entry. Several are taken from one block, so that they meet.
var blockValues = map[string]map[string]string{
	"outlierDetection": {
		"interval": durations, "baseEjectionTime": durations, "maxEjectionPercent": counts, "minHealthPercent": counts,
		"consecutive5xxErrors": counts, "consecutiveLocalOriginFailures": counts, "splitExternalLocalOriginErrors": booleans,
	},
	"connectionPool.tcp": {
		"maxConnections": counts, "connectTimeout": durations, "maxConnectionDuration": durations, "idleTimeout": durations,
		"tcpKeepalive.time": durations, "tcpKeepalive.interval": durations, "tcpKeepalive.probes": counts,
	},
	"connectionPool.http": {
		"http1MaxPendingRequests": counts, "http2MaxRequests": counts, "maxRequestsPerConnection": counts, "maxRetries": counts,
		"maxConcurrentStreams": counts, "idleTimeout": durations, "useClientProtocol": booleans,
		"h2UpgradePolicy": `"UPGRADE" "UPGRADE" "DEFAULT" "upgrade"`, "http2KeepAlive.interval": durations, "http2KeepAlive.timeout": durations,
	},
	"loadBalancer": {
		"simple": `"RANDOM" "LEAST_REQUEST" "LEAST_REQUESTS" "random" ""`, "consistentHash": `{} {"useSourceIp":true}`,
		"warmupDurationSecs": durations, "warmup.duration": durations, "warmup.aggression": `1 0.5 0 -1`, "warmup.minimumPercent": counts,
		"zoneAwareLbSetting": `{} {"failoverPriority":["a"]} {"failoverPriority":["topology.kubernetes.io/zone"]} {"minClusterSize":0} ` +
			`{"failover":[{"from":"a","to":"b"}]} {"failover":[{"from":"a","to":"a"}]} {"failover":[{"from":"a/b","to":"c"}]}`,
	},
	"loadBalancer.consistentHash": {
		"useSourceIp": booleans, "httpHeaderName": names, "minimumRingSize": `0 1024 -1`, "ringHash": `{} {"minimumRingSize":8}`,
		"maglev":     `{} {"tableSize":65537} {"tableSize":65536} {"tableSize":1} {"tableSize":2} {"tableSize":5000011}`,
		"httpCookie": `{} {"name":""} {"name":"a"} {"name":"a","ttl":"0s"} {"name":"a","ttl":"1d"} {"name":"a","attributes":[{"name":"b"},{"name":"b"}]}`,
	},
	"tls": {
		"mode": `"SIMPLE" "SIMPLE" "MUTUAL" "MUTUAL" "ISTIO_MUTUAL" "STRICT"`, "insecureSkipVerify": booleans, "subjectAltNames": `[] ["a"]`,
		"credentialName":    `"a" "a" "" "configmap://default/a" "configmap://other/a" "configmap://a" "configmap://default/"`,
		"clientCertificate": files, "privateKey": files, "caCertificates": files, "caCrl": files,
	},
}

func carelessRule(t *testing.T, source random.Source) string {
	t.Helper()
	rule := `{"apiVersion":"networking.istio.io/v1","kind":"DestinationRule","metadata":{"name":"web"},"spec":{"host":"web","subsets":[{"name":"v1"}]}}`
	set := func(path, values string) {
		var err error
		rule, err = sjson.SetRaw(rule, path, random.OneOf(source, strings.Fields(values)...))
		must(t, err)
	}
	setSome := func(prefix string, values map[string]string, most int) {
		for _, path := range random.SomeOf(source, 1, most, slices.Sorted(maps.Keys(values))...) {
			set(prefix+path, values[path])
		}
	}
	if source.Chance(30) {
		setSome("", ruleValues, 2)
		return rule
	}
	policy := random.OneOf(source, "spec.trafficPolicy", "spec.subsets.0.trafficPolicy")
	if source.Chance(30) {
		set(policy+".portLevelSettings", `[{"port":{"number":80}}]`)
		policy += ".portLevelSettings.0"
	}
	block := random.OneOf(source, slices.Sorted(maps.Keys(blockValues))...)
	if block == "tls" {
		set(policy+".tls.mode", blockValues[block]["mode"])
	}
	setSome(policy+"."+block+".", blockValues[block], 3)
	return rule
}

func TestInvalidValuesAreThoseThatTheClusterRefuses(t *testing.T) {
	const cases = 1000
	m := startMesh(t, controlplane.ReferenceNodes())
	config := rest.CopyConfig(m.Config)
	config.QPS = -1
	api, err := dynamic.NewForConfig(config)
	must(t, err)
	rules := api.Resource(cluster.DestinationRules.Resource()).Namespace("default")
	byServer, byIstiod := 0, 0
	for seed := range cases {
		rule := carelessRule(t, random.New(seed))
		var object unstructured.Unstructured
		must(t, object.UnmarshalJSON([]byte(rule)))
		var refusal string
		stored, err := rules.Create(t.Context(), &object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if apierrors.IsInvalid(err) {
			refusal = err.Error()
			byServer++
		} else {
			must(t, err)
			text, err := stored.MarshalJSON()
			must(t, err)
			refusal = m.refusal(t, string(text))
			byIstiod += min(1, len(refusal))
		}
		if invalid := ruleschema.Validate(rule, "default"); (refusal == "") != (len(invalid) == 0) {
			t.Errorf("seed %d: %s\nwe find: %v\nthe cluster says: %s", seed, rule, invalid, refusal)
		}
	}
	t.Logf("of %d rules, the API server refuses %d and istiod %d more", cases, byServer, byIstiod)
	if byServer < cases/10 || byIstiod < cases/10 || byServer+byIstiod > cases*4/5 {
		t.Error("the rules are not a fair mix")
	}
}
