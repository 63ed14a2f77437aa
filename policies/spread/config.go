package spread

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// Mode is how a workload is spread over zones.
type Mode string

// The modes.
const (
	Soft     Mode = "soft"
	Strict   Mode = "strict"
	Demand   Mode = "demand"
	Disabled Mode = "disabled"
)

var modes = []Mode{Soft, Strict, Demand, Disabled}

// Config is the `spread` section of the configuration.
type Config struct {
	// Mode applies where neither the workload nor its namespace has a spread label.
	Mode        Mode   `json:"mode"`
	ZoneKey     string `json:"zoneKey"`
	ZoneMaxSkew int32  `json:"zoneMaxSkew"`
	HostKey     string `json:"hostKey"`
	HostMaxSkew int32  `json:"hostMaxSkew"`
	// Placement steers and ranks single pods. Without it only templates are changed.
	Placement bool `json:"placement"`
}

// DefaultConfig returns the defaults.
func DefaultConfig() Config {
	// The host skew is the scheduler's own default, which any explicit constraint turns off.
	return Config{
		Mode: Soft, Placement: true,
		ZoneKey: locality.ZoneLabel, ZoneMaxSkew: 1,
		HostKey: locality.HostnameLabel, HostMaxSkew: 3,
	}
}

// Validate names each key that has a wrong value.
func (c *Config) Validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if !slices.Contains(modes, c.Mode) {
		errs = append(errs, field.NotSupported(path.Child("mode"), string(c.Mode), modes))
	}
	check := func(prefix, key string, skew int32) {
		for _, reason := range validation.IsQualifiedName(key) {
			errs = append(errs, field.Invalid(path.Child(prefix+"Key"), key, reason))
		}
		if skew < 1 {
			errs = append(errs, field.Invalid(path.Child(prefix+"MaxSkew"), skew, "must be at least 1"))
		}
	}
	check("zone", c.ZoneKey, c.ZoneMaxSkew)
	check("host", c.HostKey, c.HostMaxSkew)
	if c.ZoneKey == c.HostKey {
		errs = append(errs, field.Invalid(path.Child("hostKey"), c.HostKey, "must differ from zoneKey"))
	}
	return errs
}
