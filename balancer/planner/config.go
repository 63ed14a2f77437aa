// Package planner decides whether a rule may be balanced, and with what rows. It is pure.
package planner

import (
	"github.com/zonewarden/zonewarden/balancer/health"
	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/internal/duration"
)

// Config configures the balancer.
type Config struct {
	Enabled            bool              `json:"enabled"`
	MaxOverloadPercent int               `json:"maxOverloadPercent"`
	Settle             duration.Text     `json:"settle"`
	Prometheus         prometheus.Config `json:"prometheus"`
	Health             health.Config     `json:"health"`
}

// DefaultConfig returns the defaults.
func DefaultConfig() Config {
	return Config{
		Enabled:            true,
		MaxOverloadPercent: solver.DefaultMaxOverloadPercent,
		Settle:             "30s",
		Prometheus:         prometheus.DefaultConfig(),
		Health:             health.DefaultConfig(),
	}
}
