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

func (in injection) constraint(w *workload.Workload) workload.Constraint {
	revision := `,"matchLabelKeys":["` + w.Kind.RevisionLabel + `"]`
	// The API server refuses a key that stands in both the selector and matchLabelKeys.
	if w.SelectsOn(w.Kind.RevisionLabel) {
		revision = ""
	}
	return in.selecting(w.Selector.Raw, revision)
}

// selecting spells the fields in the API server's order, so comparing rarely has to parse.
func (in injection) selecting(selector, moreFields string) workload.Constraint {
	text := `{"maxSkew":` + in.maxSkew + `,"topologyKey":` + quote(in.key) +
		`,"whenUnsatisfiable":` + quote(in.whenUnsatisfiable) +
		`,"labelSelector":` + selector + `,"nodeTaintsPolicy":"Honor"` + moreFields + "}"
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

// shapeOf reads constraints back into injections, whatever their selectors. It returns nil unless
// all of them have our form.
func shapeOf(constraints []workload.Constraint) []injection {
	var shape []injection
	for _, c := range constraints {
		fields := gjson.Parse(c.JSON)
		if !c.HonorsTaints() || fields.Get("minDomains").Exists() || fields.Get("nodeAffinityPolicy").Exists() {
			return nil
		}
		skew := strconv.FormatInt(fields.Get("maxSkew").Int(), 10)
		shape = append(shape, injection{c.TopologyKey, skew, c.WhenUnsatisfiable})
	}
	return shape
}

// copied recognises our constraints in a template that a controller copied from a Deployment, with
// another selector and perhaps without the mark. It returns nil for any others.
func (p Policy) copied(w *workload.Workload) []injection {
	shape := shapeOf(w.Constraints)
	ours := formatMark(shape) == w.Mark ||
		slices.Equal(shape, p.injections(Soft, false)) ||
		slices.Equal(shape, p.injections(Strict, false)) ||
		slices.Equal(shape, p.injections(Strict, true))
	if !ours {
		return nil
	}
	return shape
}
