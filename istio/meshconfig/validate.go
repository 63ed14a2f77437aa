package meshconfig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// Validate returns the first fault in the locality settings for which istiod rejects the whole configuration.
// Users' text in it is quoted.
func (c *Config) Validate() error {
	if err := validateSetting(c.Balancer.Locality, false); err != nil {
		return fmt.Errorf("localityLbSetting %w", err)
	}
	if err := validateSetting(c.Balancer.ZoneAware, true); err != nil {
		return fmt.Errorf("zoneAwareLbSetting %w", err)
	}
	if outlier := c.Default.Outlier; outlier != nil {
		percents := []int64{outlier.MaxEjectionPercent, outlier.MinHealthPercent}
		if slices.Min(percents) < 0 || slices.Max(percents) > 100 {
			return errors.New("defaultTrafficPolicy.outlierDetection has a percentage outside 0 to 100")
		}
	}
	return nil
}

func validateSetting(setting *locality.Setting, zoneAware bool) error {
	if setting == nil {
		return nil
	}
	if len(setting.Distribute) > 0 && len(setting.Failover) > 0 {
		return errors.New("has both distribute and failover")
	}
	topologyKey := slices.IndexFunc(setting.Priority, locality.IsTopologyKey)
	if topologyKey >= 0 && (zoneAware || len(setting.Failover) > 0) {
		return fmt.Errorf("orders localities itself, and also has %q in failoverPriority", setting.Priority[topologyKey])
	}
	for _, entry := range setting.Failover {
		if entry.From == entry.To || strings.ContainsAny(entry.From+entry.To, "/*") {
			return fmt.Errorf("fails over from %q to %q, which must be two different regions", entry.From, entry.To)
		}
	}
	var sources []locality.Pattern
	for _, row := range setting.Distribute {
		if err := validateRow(row); err != nil {
			return fmt.Errorf("has a row from %q %w", row.From, err)
		}
		if err := validatePattern(row.From); err != nil {
			return fmt.Errorf("has a row from %q, which %w", row.From, err)
		}
		if slices.ContainsFunc(sources, func(earlier locality.Pattern) bool { return overlaps(earlier, row.From) }) {
			return fmt.Errorf("has a row from %q that overlaps an earlier one", row.From)
		}
		sources = append(sources, row.From)
	}
	return nil
}

// validateRow leaves out keys that overlap: istiod accepts or rejects those at random.
func validateRow(row locality.Row) error {
	var total int64
	for _, weight := range row.To {
		if weight.Percent < 1 || weight.Percent > 100 {
			return fmt.Errorf("whose weight for %q is outside 1 to 100", weight.To)
		}
		if err := validatePattern(weight.To); err != nil {
			return fmt.Errorf("whose key %q %w", weight.To, err)
		}
		total += weight.Percent
	}
	if total != 100 {
		return fmt.Errorf("whose weights add up to %d, not 100", total)
	}
	return nil
}

// validatePattern is istiod's own test, which passes more than Pattern.Validate does, such as "eu/a*".
func validatePattern(pattern locality.Pattern) error {
	text := string(pattern)
	if strings.Contains(strings.TrimSuffix(text, "*"), "*") {
		return errors.New("has a * before its end")
	}
	if slices.Contains(strings.SplitN(text, "/", 3), "") {
		return errors.New("has an empty segment")
	}
	return nil
}

// overlaps is istiod's test of two sources. It lets "eu/*" follow "eu/a/*", but not "eu".
func overlaps(earlier, later locality.Pattern) bool {
	first, second := locality.Parse(string(earlier)), locality.Parse(string(later))
	whole := func(segment string) bool { return segment == "" || segment == "*" }
	switch {
	case first.Region == "*":
		return true
	case first.Region != second.Region:
		return false
	case whole(first.Zone) || second.Zone == "":
		return true
	default:
		return first.Zone == second.Zone && (whole(first.Subzone) || second.Subzone == "" || first.Subzone == second.Subzone)
	}
}
