package policies

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/policies/spread"
)

// Mode is how strictly a namespace is treated.
type Mode string

// The modes.
const (
	Enforce  Mode = "enforce"
	WarnOnly Mode = "warn"
	Disabled Mode = "disabled"
)

var modes = []Mode{Enforce, WarnOnly, Disabled}

// Config is the part of the configuration file that the checks and the spread decision read.
type Config struct {
	// Mode applies to a namespace that has no mode label.
	Mode  Mode                `json:"mode"`
	Rules map[string]Severity `json:"rules"`
	// Exemptable lists the denials that the ignore annotation may silence.
	Exemptable         []string      `json:"exemptable"`
	ExcludedNamespaces []string      `json:"excludedNamespaces"`
	Spread             spread.Config `json:"spread"`
}

// DefaultConfig returns the defaults.
func DefaultConfig() Config {
	return Config{
		Mode:               Enforce,
		Exemptable:         []string{distributeWithOutlierDetection.ID},
		ExcludedNamespaces: []string{"kube-system"},
		Spread:             spread.DefaultConfig(),
	}
}

func (c *Config) severityOf(check *Check) Severity {
	return cmp.Or(c.Rules[check.ID], check.Default)
}

// ModeOf returns a namespace's mode. A label with an unknown value counts as none.
func (c *Config) ModeOf(name string, labels cluster.Namespace) Mode {
	switch mode := Mode(labels.Mode); {
	case slices.Contains(c.ExcludedNamespaces, name):
		return Disabled
	case slices.Contains(modes, mode):
		return mode
	default:
		return c.Mode
	}
}

// Validate names each key that has a wrong value.
func (c *Config) Validate() field.ErrorList {
	faults := oneOf(field.NewPath("mode"), c.Mode, modes)
	ids := IDs()
	for _, id := range slices.Sorted(maps.Keys(c.Rules)) {
		path := field.NewPath("rules", fmt.Sprintf("%.64s", id))
		faults = slices.Concat(faults, oneOf(path, id, ids), oneOf(path, c.Rules[id], []Severity{Deny, Warn, Ignore}))
	}
	for i, id := range c.Exemptable {
		faults = append(faults, oneOf(field.NewPath("exemptable").Index(i), id, ids)...)
	}
	for i, name := range c.ExcludedNamespaces {
		for _, reason := range validation.IsDNS1123Label(name) {
			faults = append(faults, field.Invalid(field.NewPath("excludedNamespaces").Index(i), name, reason))
		}
	}
	return append(faults, c.Spread.Validate(field.NewPath("spread"))...)
}

func oneOf[Value ~string](path *field.Path, value Value, allowed []Value) field.ErrorList {
	if slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, string(value), allowed)}
}
