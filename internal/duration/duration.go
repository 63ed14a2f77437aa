// Package duration holds a duration as a configuration file spells it.
package duration

import "time"

// Text is a duration such as "30s". It stays text so that a wrong one is reported with its key.
type Text string

// Value returns a duration that has passed validation.
func (d Text) Value() time.Duration {
	value, _ := time.ParseDuration(string(d))
	return value
}
