package strict

import (
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
)

// UnknownField is a field that the schema does not have.
type UnknownField struct {
	Path string
	// Fix says what was probably meant, as a sentence.
	Fix string
}

// Differences are the ways in which a value departs from its schema. The strings are field paths.
type Differences struct {
	Unknown  []UnknownField
	Mistyped []*jsonread.TypeError
	Repeated []string
	Null     []string
	// Templated keys and values still hold a template's action or a variable, and are compared no further.
	Templated []string
}

// Compare takes valid JSON. It looks for templates only below the top-level field templated, as
// other places, such as annotations, may hold other tools' templates for good.
func (s *Schema) Compare(text, templated string) Differences {
	w := walk{trail: make([]step, 0, 12), templated: templated}
	w.visit(step{schema: s}, gjson.Parse(text))
	return w.Differences
}

// step leads to a value by its key or, within a list, by its index.
type step struct {
	schema *Schema
	key    string
	index  int
}

type walk struct {
	Differences
	trail     []step
	templated string
}

func (w *walk) visit(to step, value gjson.Result) {
	kind := to.schema.Kind
	w.trail = append(w.trail, to)
	switch {
	case kind == Anything:
	case value.Type == gjson.Null:
		w.Null = append(w.Null, pathOf(w.trail))
	case w.isTemplate(value.Str):
		w.Templated = append(w.Templated, pathOf(w.trail))
	case !kind.admits(value):
		w.Mistyped = append(w.Mistyped, &jsonread.TypeError{Path: pathOf(w.trail), Want: kind.insteadOf(value)})
	case value.Type == gjson.JSON:
		w.visitChildren(to.schema, value)
	}
	w.trail = w.trail[:len(w.trail)-1]
}

func (w *walk) visitChildren(parent *Schema, value gjson.Result) {
	seen := map[string]bool{}
	value.ForEach(func(key, child gjson.Result) bool {
		to := step{schema: parent.Each, key: key.Str, index: int(key.Num)}
		if to.schema == nil {
			to.schema = parent.Fields[to.key]
		}
		switch {
		case w.isTemplate(to.key):
			w.Templated = append(w.Templated, pathOf(append(w.trail, to)))
		case to.schema == nil:
			w.Unknown = append(w.Unknown, UnknownField{pathOf(append(w.trail, to)), fixFor(to.key, w.trail)})
		case seen[to.key]:
			w.Repeated = append(w.Repeated, pathOf(append(w.trail, to)))
		default:
			seen[to.key] = parent.Kind == Object
			w.visit(to, child)
		}
		return true
	})
}

func (w *walk) isTemplate(text string) bool {
	inPlace := len(w.trail) > 1 && w.trail[1].key == w.templated
	return inPlace && (strings.Contains(text, "{{") || strings.Contains(text, "${"))
}

func (k Kind) admits(value gjson.Result) bool {
	finite := value.Type == gjson.Number && !math.IsInf(value.Num, 0)
	switch k {
	case Object:
		return value.IsObject()
	case List:
		return value.IsArray()
	case Boolean:
		return value.IsBool()
	case Whole:
		return finite && value.Num == math.Trunc(value.Num)
	case Number:
		return finite
	default:
		return value.Type == gjson.String
	}
}

// insteadOf adds a hint to the kind where quotes, or the lack of them, are the fault.
func (k Kind) insteadOf(value gjson.Result) string {
	switch {
	case value.Type == gjson.String:
		return string(k) + ", not the text " + jsonread.Quote(value.Str)
	case k == Text && value.Type != gjson.JSON:
		return string(k) + ": put it in quotes"
	default:
		return string(k)
	}
}

func pathOf(trail []step) string {
	path := ""
	for i := 1; i < len(trail); i++ {
		if trail[i-1].schema.Kind == List {
			path += "[" + strconv.Itoa(trail[i].index) + "]"
		} else {
			path = Join(path, trail[i].key)
		}
	}
	return path
}

// Join extends a field path by a key.
func Join(path, key string) string {
	key = jsonread.Key(key)
	if path == "" || strings.HasPrefix(key, "[") {
		return path + key
	}
	return path + "." + key
}
