package duration

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// AtLeast returns a fault unless the text is a duration of at least least.
func (d Text) AtLeast(path *field.Path, least time.Duration) field.ErrorList {
	if parsed, err := time.ParseDuration(string(d)); err == nil && parsed >= least {
		return nil
	}
	reason := fmt.Sprintf(`must be a duration such as "30s", of at least %v`, least)
	return field.ErrorList{field.Invalid(path, string(d), reason)}
}
