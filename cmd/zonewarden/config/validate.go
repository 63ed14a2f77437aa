package config

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

func (c *Config) validate() field.ErrorList {
	istio, balancer, server := field.NewPath("istio"), field.NewPath("balancer"), field.NewPath("server")
	certificate := c.Server.Certificate
	shortestCA := max(time.Minute, certificate.LeafLifetime.Value())
	isCap := func(percent int) []string { return validation.IsInRange(percent, 0, destinationrule.MaxOverloadLimit) }
	return slices.Concat(
		c.Validate(),
		check(istio.Child("namespace"), c.Istio.Namespace, validation.IsDNS1123Label),
		check(istio.Child("configMap"), c.Istio.ConfigMap, validation.IsDNS1123Subdomain),
		check(istio.Child("clusterDomain"), c.Istio.ClusterDomain, validation.IsDNS1123Subdomain),
		check(istio.Child("version"), c.Istio.Version, isIstioVersion),
		c.Audit.Interval.AtLeast(field.NewPath("audit", "interval"), time.Second),
		check(balancer.Child("maxOverloadPercent"), c.Balancer.MaxOverloadPercent, isCap),
		c.Balancer.Settle.AtLeast(balancer.Child("settle"), 0),
		c.Balancer.Prometheus.Validate(balancer.Child("prometheus")),
		c.Balancer.Health.Validate(balancer.Child("health")),
		check(server.Child("namespace"), c.Server.Namespace, validation.IsDNS1123Label),
		c.Server.Drain.AtLeast(server.Child("drain"), 0),
		certificate.LeafLifetime.AtLeast(server.Child("certificate", "leafLifetime"), 10*time.Second),
		certificate.CALifetime.AtLeast(server.Child("certificate", "caLifetime"), shortestCA),
	)
}

// check turns what one of Kubernetes' validators says of a value into errors that name its key.
func check[Value string | int](path *field.Path, value Value, reasons func(Value) []string) field.ErrorList {
	var faults field.ErrorList
	for _, reason := range reasons(value) {
		faults = append(faults, field.Invalid(path, value, reason))
	}
	return faults
}

func isIstioVersion(text string) []string {
	if _, err := version.ParseGeneric(text); text != "" && err != nil {
		return []string{`must be a version such as "1.30", or empty to take it from the cluster`}
	}
	return nil
}
