// Package health decides which pods of a service count as capacity, and whether to leave a zone
// that is Ready but failing. It is pure: readings go in, and a State comes out.
package health

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zonewarden/zonewarden/internal/duration"
)

// Config holds the thresholds. docs/health.md describes each.
type Config struct {
	// Enabled has no effect until Prometheus is configured.
	Enabled       bool          `json:"enabled"`
	Interval      duration.Text `json:"interval"`
	ErrorPercent  float64       `json:"errorPercent"`
	LatencyFactor float64       `json:"latencyFactor"`
	MinLatency    duration.Text `json:"minLatency"`
	MinRequests   int           `json:"minRequests"`
	ProbePercent  int           `json:"probePercent"`
	Wait          duration.Text `json:"wait"`
}

// DefaultConfig suits a Prometheus that scrapes every 15 or 30 seconds.
func DefaultConfig() Config {
	return Config{
		Enabled:       true,
		Interval:      "10s",
		ErrorPercent:  5,
		LatencyFactor: 2.5,
		MinLatency:    "10ms",
		MinRequests:   50,
		ProbePercent:  3,
		Wait:          "10m",
	}
}

// Validate returns the faults of the configuration, which stands at path in its file.
func (c *Config) Validate(path *field.Path) field.ErrorList {
	faults := slices.Concat(
		c.Interval.AtLeast(path.Child("interval"), 100*time.Millisecond),
		c.MinLatency.AtLeast(path.Child("minLatency"), 0),
		c.Wait.AtLeast(path.Child("wait"), time.Second),
	)
	require := func(holds bool, key string, value float64, reason string) {
		if !holds {
			faults = append(faults, field.Invalid(path.Child(key), value, reason))
		}
	}
	require(c.ErrorPercent > 0 && c.ErrorPercent <= 100, "errorPercent", c.ErrorPercent, "must be above 0 and up to 100")
	require(c.LatencyFactor >= 1.5, "latencyFactor", c.LatencyFactor, "must be at least 1.5")
	require(c.MinRequests >= 10, "minRequests", float64(c.MinRequests), "must be at least 10")
	require(c.ProbePercent >= 1 && c.ProbePercent <= 20, "probePercent", float64(c.ProbePercent), "must be from 1 to 20")
	return faults
}
