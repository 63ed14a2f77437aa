package webhook

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/policies"
)

// answer is the response to a review.
type answer struct {
	// denial, with its HTTP status, refuses the object.
	denial   string
	status   int
	warnings []string
	patch    patch
	findings []policies.Finding
}

func allowed() answer              { return answer{} }
func warned(warning string) answer { return answer{warnings: []string{warning}} }
func patched(changes patch) answer { return answer{patch: changes} }
func errored(reason string) answer { return answer{status: http.StatusBadRequest, denial: reason} }

// verdictOn denies for any denial among the findings, and passes the rest on as warnings.
func verdictOn(findings []policies.Finding) answer {
	verdict := answer{findings: findings, status: http.StatusForbidden}
	var denials []string
	for _, finding := range findings {
		if finding.Severity == policies.Deny {
			denials = append(denials, finding.String())
		} else {
			verdict.warnings = append(verdict.warnings, finding.String())
		}
	}
	verdict.denial = strings.Join(denials, "\n")
	if len(denials) > 1 {
		// kubectl prints the message after a long prefix, so a list starts on a line of its own.
		verdict.denial = "\n" + verdict.denial
	}
	return verdict
}

func (a *answer) silent() bool {
	return a.denial == "" && len(a.warnings) == 0 && len(a.patch) == 0
}

// appendReview encodes the answer as an AdmissionReview.
func (a *answer) appendReview(out []byte, uid string) []byte {
	out = append(out, `{"apiVersion":"`+reviewVersion+`","kind":"AdmissionReview","response":{"uid":`...)
	out = gjson.AppendJSONString(out, uid)
	out = fmt.Appendf(out, `,"allowed":%t`, a.denial == "")
	if a.denial != "" {
		reason := strings.ReplaceAll(http.StatusText(a.status), " ", "")
		out = fmt.Appendf(out, `,"status":{"code":%d,"reason":"%s","message":`, a.status, reason)
		out = append(gjson.AppendJSONString(out, a.denial), '}')
	} else if len(a.patch) > 0 {
		a.patch[0] = '['
		out = append(out, `,"patchType":"JSONPatch","patch":"`...)
		out = base64.StdEncoding.AppendEncode(out, append(a.patch, ']'))
		out = append(out, '"')
	}
	if len(a.warnings) > 0 {
		out = append(out, `,"warnings":[`...)
		for _, warning := range a.warnings {
			out = append(gjson.AppendJSONString(out, warning), ',')
		}
		out[len(out)-1] = ']'
	}
	return append(out, "}}"...)
}
