package policies

import (
	"fmt"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Finding is one fault of one object. Users' text in it is quoted and of bounded length.
type Finding struct {
	// Check is the id of the check that found it.
	Check    string
	Severity Severity
	// Path is the field's path, such as spec.subsets[0].trafficPolicy or ...to["eu/a/*"].
	Path string
	// Message says what goes wrong at run time, and the fix.
	Message string
	Fault   Fault
}

func (f Finding) String() string {
	return "[" + f.Check + "] " + f.Path + ": " + f.Message
}

// Fault tells a finding from the check's others by content, whatever its place in a list. The
// audit names Events after a hash of it, so a change of its fields would repeat every Event.
type Fault struct {
	Scope         locality.Scope
	Subject, With string
	Amount        int64
	// Excess, where a fault can be mended by degrees, says how far from right it is.
	Excess int64
}

// findings is what a check returns. The filter fills in their Check, and their Severity unless the
// check has set Warn for a fault that must never deny.
type findings []Finding

// maxFindings bounds the memory that one check takes on a huge rule.
const maxFindings = 20_000

func (f *findings) add(fault Fault, path, format string, args ...any) {
	if len(*f) < maxFindings {
		*f = append(*f, Finding{Fault: fault, Path: path, Message: fmt.Sprintf(format, args...)})
	}
}

// firstOf returns the path and message of the first finding, or "".
func firstOf(found findings) string {
	if len(found) == 0 {
		return ""
	}
	return found[0].Path + ": " + found[0].Message
}

func quote[Text ~string](text Text) string {
	return jsonread.Quote(text)
}
