package ruleschema

import (
	"math/big"
	"slices"
	"strings"
	"time"
)

func validateTrafficPolicy(policy value, namespace string) {
	if !policy.set() {
		return
	}
	if policy.has("tunnel") && policy.has("proxyProtocol") {
		policy.refuse("sets tunnel and proxyProtocol. Keep one of them.")
	}
	validateTunnel(policy.field("tunnel"))
	validateSettings(policy, namespace)
	for _, entry := range policy.field("portLevelSettings").children {
		if entry.set() && !entry.has("port") {
			entry.field("port").refuse("is required.")
		}
		validateSettings(entry, namespace)
	}
}

// validateSettings takes what a traffic policy and a port's entry have in common.
func validateSettings(policy value, namespace string) {
	refuseEmpty(policy)
	validateOutlierDetection(policy.field("outlierDetection"))
	validateConnectionPool(policy.field("connectionPool"))
	validateLoadBalancer(policy.field("loadBalancer"))
	validateTLS(policy.field("tls"), namespace)
}

func refuseEmpty(block value) {
	for key, field := range block.children {
		if key != "port" && field.Raw != "[]" {
			return
		}
	}
	if block.set() {
		block.refuse("holds no setting. Add one, or remove it.")
	}
}

func validateMilliseconds(block value, names ...string) {
	for _, name := range names {
		if field := block.field(name); field.duration()%time.Millisecond != 0 {
			field.refuse("is %s, and must be a whole number of milliseconds.", field.quoted())
		}
	}
}

func refuseNegative(block value, names ...string) {
	for _, name := range names {
		if block.Get(name).Num < 0 {
			block.field(name).refuse("cannot be negative.")
		}
	}
}

func validateOutlierDetection(outlier value) {
	if !outlier.set() {
		return
	}
	validateMilliseconds(outlier, "interval", "baseEjectionTime")
	for _, name := range []string{"maxEjectionPercent", "minHealthPercent"} {
		if percent := outlier.field(name); percent.Num < 0 || percent.Num > 100 {
			percent.refuse("is %.30s, and must be from 0 to 100.", percent.Raw)
		}
	}
	failures := outlier.field("consecutiveLocalOriginFailures")
	if failures.Num > 0 && !outlier.Get("splitExternalLocalOriginErrors").Bool() {
		failures.refuse("needs splitExternalLocalOriginErrors: true.")
	}
}

func validateConnectionPool(pool value) {
	if !pool.set() {
		return
	}
	refuseEmpty(pool)
	http := pool.field("http")
	refuseNegative(http, "http1MaxPendingRequests", "http2MaxRequests", "maxRequestsPerConnection",
		"maxRetries", "maxConcurrentStreams")
	validateMilliseconds(http, "idleTimeout")
	if http.Get("h2UpgradePolicy").Str == "UPGRADE" && http.Get("useClientProtocol").Bool() {
		http.refuse("sets useClientProtocol and h2UpgradePolicy: UPGRADE. Keep one of them.")
	}
	keepAlive := http.field("http2KeepAlive")
	validateMilliseconds(keepAlive, "interval", "timeout")
	if keepAlive.set() && (!keepAlive.has("interval") || !keepAlive.has("timeout")) {
		keepAlive.refuse("needs both interval and timeout.")
	}

	tcp := pool.field("tcp")
	refuseNegative(tcp, "maxConnections")
	validateMilliseconds(tcp, "connectTimeout", "maxConnectionDuration")
	validateMilliseconds(tcp.field("tcpKeepalive"), "time", "interval")
	// Zero turns this timeout off.
	if idle := tcp.field("idleTimeout"); idle.duration().Milliseconds() < 0 {
		idle.refuse("cannot be negative.")
	} else if idle.duration().Milliseconds() > 0 {
		validateMilliseconds(tcp, "idleTimeout")
	}
}

func validateLoadBalancer(balancer value) {
	if balancer.has("consistentHash") {
		validateConsistentHash(balancer.field("consistentHash"))
	}
	if balancer.has("warmup") {
		warmup := balancer.field("warmup")
		validateMilliseconds(warmup, "duration")
		if aggression := warmup.field("aggression"); aggression.set() && aggression.Num <= 0 {
			aggression.refuse("must be above 0.")
		}
	}
	if balancer.has("zoneAwareLbSetting") {
		validateZoneAware(balancer.field("zoneAwareLbSetting"))
	}
}

var topologyLabels = []string{
	"topology.kubernetes.io/region", "topology.kubernetes.io/zone", "topology.istio.io/subzone",
}

func validateZoneAware(setting value) {
	for _, label := range setting.field("failoverPriority").children {
		if slices.Contains(topologyLabels, label.Str) {
			label.refuse("cannot be %s, which zone-aware routing follows already. Remove it.", label.quoted())
		}
	}
	for _, entry := range setting.field("failover").children {
		if from, to := entry.Get("from").Str, entry.Get("to").Str; from == to || strings.ContainsAny(from+to, "/*") {
			entry.refuse("must name two different regions, with no zone or wildcard.")
		}
	}
}

// maglevLimit is the size of Envoy's largest table, which istiod refuses too.
const maglevLimit = 5000011

func validateConsistentHash(hash value) {
	cookie := hash.field("httpCookie")
	cookie.field("ttl").duration()
	if cookie.set() && cookie.Get("name").Str == "" {
		cookie.field("name").refuse("is required.")
	}
	seen := map[string]bool{"": true}
	for _, attribute := range cookie.field("attributes").children {
		name := attribute.field("name")
		if seen[name.Str] {
			name.refuse("must be set, and differ from the other attributes' names.")
		}
		seen[name.Str] = true
	}
	if hash.Get("minimumRingSize").Num != 0 && (hash.has("ringHash") || hash.has("maglev")) {
		hash.field("minimumRingSize").refuse("cannot stand beside ringHash or maglev. Remove it.")
	}
	size := hash.field("maglev").field("tableSize")
	// istiod takes 1 for a prime.
	prime := size.Num == 1 || big.NewInt(size.Int()).ProbablyPrime(0)
	if hash.has("maglev") && (size.Num >= maglevLimit || !prime) {
		size.refuse("must be a prime number under %d, such as 65537.", maglevLimit)
	}
}

func validateTLS(tls value, namespace string) {
	if !tls.set() {
		return
	}
	refuseBeside := func(other string, names ...string) {
		for _, name := range names {
			if field := tls.field(name); field.Str != "" || field.Get("#").Num > 0 && field.IsArray() {
				field.refuse("cannot stand beside %s. Keep one of them.", other)
			}
		}
	}
	mode, credential := tls.Get("mode").Str, tls.field("credentialName")
	reference, isConfigMap := strings.CutPrefix(credential.Str, "configmap://")
	if owner, name, _ := strings.Cut(reference, "/"); isConfigMap && (owner != namespace || name == "") {
		credential.refuse("must name a ConfigMap of the rule's namespace, as configmap://%s/NAME.", namespace)
	}
	if mode != "SIMPLE" && mode != "MUTUAL" {
		return
	}
	if tls.Get("insecureSkipVerify").Bool() {
		refuseBeside("insecureSkipVerify", "caCertificates", "subjectAltNames")
		if mode == "SIMPLE" {
			refuseBeside("insecureSkipVerify", "credentialName")
		}
	}
	if credential.Str != "" {
		refuseBeside("credentialName", "clientCertificate", "privateKey", "caCertificates", "caCrl")
	} else if mode == "MUTUAL" && (tls.Get("clientCertificate").Str == "" || tls.Get("privateKey").Str == "") {
		tls.refuse("needs credentialName, or clientCertificate and privateKey, in mode MUTUAL.")
	}
}

func validateTunnel(tunnel value) {
	if !tunnel.set() {
		return
	}
	if protocol := tunnel.field("protocol"); !slices.Contains([]string{"", "CONNECT", "POST"}, protocol.Str) {
		protocol.refuse("cannot be %s. Use CONNECT or POST.", protocol.quoted())
	}
	if host := tunnel.field("targetHost"); host.Str == "" || !isDomain(host.Str) && !isIP(host.Str) {
		host.refuse("%s is not a host name or an IP address.", host.quoted())
	}
	if port := tunnel.field("targetPort"); port.Num < 1 || port.Num > 65535 {
		port.refuse("must be from 1 to 65535.")
	}
}
