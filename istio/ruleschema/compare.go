package ruleschema

import (
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// Differences are the ways in which a manifest departs from the schema.
type Differences struct {
	// Unknown fields are dropped by the API server.
	Unknown []destinationrule.UnknownField
	// Mistyped values are refused by it.
	Mistyped []*jsonread.TypeError
	// Templated is the path of a value that still holds a template's action, or "".
	Templated string
}

// Compare takes a whole DestinationRule as valid JSON.
func Compare(rule string) Differences {
	w := walk{trail: make([]step, 0, 12)}
	w.visit(step{schema: root()}, gjson.Parse(rule))
	return w.Differences
}

// step leads to a value by its key or, within a list, by its index.
type step struct {
	schema *schema
	key    string
	index  int
}

type walk struct {
	Differences
	trail []step
}

func (w *walk) visit(to step, value gjson.Result) {
	if value.Type == gjson.Null || to.schema.kind == anything {
		return
	}
	w.trail = append(w.trail, to)
	switch {
	case strings.Contains(value.Str, "{{") && w.inSpec():
		w.Templated = pathOf(w.trail)
	case !to.schema.kind.admits(value):
		w.Mistyped = append(w.Mistyped, &jsonread.TypeError{Path: pathOf(w.trail), Want: string(to.schema.kind) + quotingHint(to.schema.kind, value)})
	case value.Type == gjson.JSON:
		value.ForEach(func(key, child gjson.Result) bool {
			w.visitChild(to.schema, step{schema: to.schema.each, key: key.Str, index: int(key.Num)}, child)
			return true
		})
	}
	w.trail = w.trail[:len(w.trail)-1]
}

func (w *walk) visitChild(parent *schema, to step, child gjson.Result) {
	if to.schema == nil {
		to.schema = parent.fields[to.key]
	}
	switch {
	case strings.Contains(to.key, "{{") && w.inSpec():
		w.Templated = pathOf(append(w.trail, to))
	case to.schema == nil:
		w.Unknown = append(w.Unknown, destinationrule.UnknownField{Path: pathOf(append(w.trail, to)), Fix: fixFor(to.key, w.trail)})
	default:
		w.visit(to, child)
	}
}

// inSpec spares annotations, which may hold other tools' templates for good.
func (w *walk) inSpec() bool {
	return len(w.trail) > 1 && w.trail[1].key == "spec"
}

func (k kind) admits(value gjson.Result) bool {
	switch k {
	case object:
		return value.IsObject()
	case list:
		return value.IsArray()
	case boolean:
		return value.IsBool()
	case whole:
		return value.Type == gjson.Number && value.Num == math.Trunc(value.Num)
	case number:
		return value.Type == gjson.Number
	default:
		return value.Type == gjson.String
	}
}

func quotingHint(want kind, value gjson.Result) string {
	switch {
	case value.Type == gjson.String:
		return ", not the text " + jsonread.Quote(value.Str)
	case want == text && value.Type != gjson.JSON:
		return ": put it in quotes"
	default:
		return ""
	}
}

func pathOf(trail []step) string {
	path := ""
	for i := 1; i < len(trail); i++ {
		if trail[i-1].schema.kind == list {
			path += "[" + strconv.Itoa(trail[i].index) + "]"
		} else {
			path = join(path, jsonread.Key(trail[i].key))
		}
	}
	return path
}

func join(path, key string) string {
	if path == "" || strings.HasPrefix(key, "[") {
		return path + key
	}
	return path + "." + key
}
