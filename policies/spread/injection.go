package spread

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/cluster/workload"
)

// injection is one constraint of ours, as the mark spells it: "key:maxSkew:whenUnsatisfiable".
type injection struct {
	key, maxSkew, whenUnsatisfiable string
}

func formatMark(injections []injection) string {
	items := make([]string, len(injections))
	for i, in := range injections {
		items[i] = in.key + ":" + in.maxSkew + ":" + in.whenUnsatisfiable
	}
	return strings.Join(items, ",")
}

// parseMark skips what does not parse, as the annotation is open to anyone's editing.
func parseMark(mark string) []injection {
	var injections []injection
	for item := range strings.SplitSeq(mark, ",") {
		key, rest, _ := strings.Cut(item, ":")
		skew, when, complete := strings.Cut(rest, ":")
		if _, err := strconv.ParseUint(skew, 10, 31); complete && err == nil && len(injections) < 2 {
			injections = append(injections, injection{key, skew, when})
		}
	}
	return injections
}

// constraint spells its fields in the API server's order, so comparing rarely has to parse.
func (in injection) constraint(w *workload.Workload) workload.Constraint {
	revision := `,"matchLabelKeys":["` + w.Kind.RevisionLabel + `"]`
	// The API server refuses a key that stands in both the selector and matchLabelKeys.
	if w.SelectsOn(w.Kind.RevisionLabel) {
		revision = ""
	}
	text := `{"maxSkew":` + in.maxSkew + `,"topologyKey":` + quote(in.key) +
		`,"whenUnsatisfiable":` + quote(in.whenUnsatisfiable) +
		`,"labelSelector":` + w.Selector.Raw + `,"nodeTaintsPolicy":"Honor"` + revision + "}"
	return workload.Constraint{TopologyKey: in.key, WhenUnsatisfiable: in.whenUnsatisfiable, JSON: text}
}

func quote(text string) string {
	return string(gjson.AppendJSONString(nil, text))
}

func constraintsOf(injections []injection, w *workload.Workload) []workload.Constraint {
	constraints := make([]workload.Constraint, len(injections))
	for i, in := range injections {
		constraints[i] = in.constraint(w)
	}
	return constraints
}

// notInjected returns the constraints that no mark accounts for. One of ours that someone has
// edited is theirs.
func notInjected(w *workload.Workload, marks ...string) []workload.Constraint {
	if len(w.Constraints) == 0 {
		return nil
	}
	var ours []workload.Constraint
	for _, mark := range marks {
		ours = append(ours, constraintsOf(parseMark(mark), w)...)
	}
	return slices.DeleteFunc(slices.Clone(w.Constraints), func(c workload.Constraint) bool {
		return slices.ContainsFunc(ours, c.Equal)
	})
}
