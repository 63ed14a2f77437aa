package config

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/internal/duration"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

type faultList struct {
	field.ErrorList
}

func (f *faultList) add(key, value string, reasons ...string) {
	for _, reason := range reasons {
		f.ErrorList = append(f.ErrorList, field.Invalid(field.NewPath(key), value, reason))
	}
}

func (f *faultList) atLeast(key string, value duration.Text, least time.Duration) {
	if parsed, err := time.ParseDuration(string(value)); err != nil || parsed < least {
		f.add(key, string(value), fmt.Sprintf(`must be a duration such as "30s", of at least %v`, least))
	}
}

func (c *Config) validate() field.ErrorList {
	faults := faultList{c.Validate()}
	faults.add("istio.namespace", c.Istio.Namespace, validation.IsDNS1123Label(c.Istio.Namespace)...)
	faults.add("istio.configMap", c.Istio.ConfigMap, validation.IsDNS1123Subdomain(c.Istio.ConfigMap)...)
	faults.add("istio.clusterDomain", c.Istio.ClusterDomain, validation.IsDNS1123Subdomain(c.Istio.ClusterDomain)...)
	faults.atLeast("audit.interval", c.Audit.Interval, time.Second)
	faults.add("balancer.maxOverloadPercent", fmt.Sprint(c.Balancer.MaxOverloadPercent),
		validation.IsInRange(c.Balancer.MaxOverloadPercent, 0, destinationrule.MaxOverloadLimit)...)
	faults.atLeast("balancer.settle", c.Balancer.Settle, 0)
	validatePrometheus(&c.Balancer.Prometheus, &faults)
	faults.add("server.namespace", c.Server.Namespace, validation.IsDNS1123Label(c.Server.Namespace)...)
	faults.atLeast("server.drain", c.Server.Drain, 0)
	certificate := c.Server.Certificate
	faults.atLeast("server.certificate.leafLifetime", certificate.LeafLifetime, 10*time.Second)
	shortestCA := max(time.Minute, certificate.LeafLifetime.Value())
	faults.atLeast("server.certificate.caLifetime", certificate.CALifetime, shortestCA)
	return faults.ErrorList
}

func validatePrometheus(p *prometheus.Config, faults *faultList) {
	const prefix = "balancer.prometheus."
	if address, err := url.Parse(p.URL); p.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		// The value is left out, as it may hold a password.
		faults.add(prefix+"url", "...", "must start with http:// or https:// and name a host")
	}
	faults.atLeast(prefix+"interval", p.Interval, time.Second)
	faults.atLeast(prefix+"timeout", p.Timeout, time.Millisecond)
	faults.atLeast(prefix+"window", p.Window, time.Second)
	faults.atLeast(prefix+"hold", p.Hold, 0)
	label := func(key, name string) {
		if !model.LegacyValidation.IsValidLabelName(name) {
			faults.add(prefix+key, name, "must be a Prometheus label name: letters, digits and underscores")
		}
	}
	label("serviceLabel", p.ServiceLabel)
	if p.NodeLabel != "" {
		label("nodeLabel", p.NodeLabel)
	} else {
		label("podLabel", p.PodLabel)
		label("namespaceLabel", p.NamespaceLabel)
	}
	for _, name := range slices.Sorted(maps.Keys(p.MatchLabels)) {
		label("matchLabels", name)
	}
}
