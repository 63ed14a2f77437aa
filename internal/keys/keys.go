// Package keys names the labels, annotations and objects that users and the chart rely on.
package keys

// Name is the name of every installed object, and the balancer's field manager.
const Name = "zonewarden"

// Labels.
const (
	Mode    = "zonewarden.io/mode"
	Spread  = "zonewarden.io/spread"
	Balance = "zonewarden.io/balance"
)

// Annotations that users write.
const (
	Ignore             = "zonewarden.io/ignore"
	MaxOverloadPercent = "zonewarden.io/max-overload-percent"
	MaxRatePerEndpoint = "zonewarden.io/max-rate-per-endpoint"
	Callers            = "zonewarden.io/callers"
	Drain              = "zonewarden.io/drain"
	Standby            = "zonewarden.io/standby"
)

// Annotations that Zonewarden writes. Their formats are stored, so every release must read them.
const (
	Injected  = "zonewarden.io/injected"
	Weights   = "zonewarden.io/weights"
	Released  = "zonewarden.io/released"
	Health    = "zonewarden.io/health"
	Generated = "zonewarden.io/generated"
)
