package manifest

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// maxListDepth bounds lists within lists, each of which is scanned once more.
const maxListDepth = 8

// Object is a document, or an item of a list, that has a kind or an apiVersion.
type Object struct {
	APIVersion, Kind string
	// Namespace is empty if the manifest leaves it out.
	Namespace, Name string
	// JSON is valid.
	JSON string
	// Origins are set for a rendered object. Of two that hold a field, the later one wins.
	Origins []Origin
	// Build names the chart or the overlay that made the object, and is empty for a plain file's.
	Build string

	document *Document
	// prefix is the object's path within its document.
	prefix string
}

// File returns the name of the object's file.
func (o *Object) File() string {
	return o.document.file
}

// CanonicalJSON returns the object as kubectl would send it: keys in order, and of a repeated key
// the last. YAML is converted to that form anyway.
func (o *Object) CanonicalJSON() string {
	if !o.document.isJSON {
		return o.JSON
	}
	var decoded any
	if json.Unmarshal([]byte(o.JSON), &decoded) != nil {
		return o.JSON // A number is out of range, which its reader will say.
	}
	encoded, _ := json.Marshal(decoded) // What was decoded encodes.
	return string(encoded)
}

// AsWritten returns the object with every one of its repeated keys, or "" if it has none.
func (o *Object) AsWritten() string {
	if o.document.isJSON {
		return o.JSON
	}
	if !o.document.repeats {
		return ""
	}
	text, _ := o.document.asWritten(Exact)
	for step := range steps(o.prefix) {
		text = gjson.Get(text, step).Raw
	}
	return text
}

// Named reports whether the user named the object's file, and not just a folder around it.
func (o *Object) Named() bool {
	return !o.document.found
}

// Problem places a message at one of the object's fields.
func (o *Object) Problem(path, message string) Problem {
	at := o.Positions(path)[0]
	return Problem{at.File, at.Line, message}
}

// Unrendered says that a field still holds a template's action or a variable.
func (o *Object) Unrendered(path string) Problem {
	if problem, found := o.Unsubstituted(path); found {
		return problem
	}
	return o.Problem(path, unrendered)
}

// Unsubstituted looks for a variable such as ${PORT} in a field, as the cause of its fault.
func (o *Object) Unsubstituted(path string) (Problem, bool) {
	value := gjson.Parse(o.JSON)
	for step := range steps(path) {
		if child := value.Get(gjson.Escape(step)); child.Exists() {
			value = child
		}
	}
	name := variable.FindString(path + value.Raw)
	if name == "" {
		return Problem{}, false
	}
	return o.Problem(path, "holds "+name+unsubstituted), true
}

// collect adds the objects in a value. outer holds what an item of a typed list inherits. YAML
// that is not Kubernetes' has no kind and is passed over, as folders hold plenty.
func (s *Set) collect(outer Object, value gjson.Result, depth int) {
	object := Object{JSON: value.Raw, document: outer.document, prefix: outer.prefix}
	items, itemsPath := value, outer.prefix
	if value.IsObject() {
		items, itemsPath = object.readHeader(value), outer.prefix+".items"
		object.APIVersion = cmp.Or(object.APIVersion, outer.APIVersion)
		object.Kind = cmp.Or(object.Kind, outer.Kind)
	}
	switch {
	case !items.IsArray():
		if object.Kind != "" || object.APIVersion != "" {
			if template := outer.document.template; template != nil {
				object.Origins = []Origin{Template{template.File, template.Text, object.Kind, template.Values}}
			}
			s.Objects = append(s.Objects, &object)
		}
	case depth == 0:
		if value.IsObject() {
			s.Problems = append(s.Problems, object.Problem("", "has lists within lists more than 8 deep"))
		}
	default:
		// As for kubectl, whatever has items is a list.
		inherited := Object{document: outer.document}
		if kind, typed := strings.CutSuffix(object.Kind, "List"); typed && kind != "" {
			inherited.APIVersion, inherited.Kind = object.APIVersion, kind
		}
		for i, item := range items.Array() {
			inherited.prefix = itemsPath + "[" + strconv.Itoa(i) + "]"
			s.collect(inherited, item, depth-1)
		}
	}
}

func (o *Object) readHeader(value gjson.Result) (items gjson.Result) {
	for key, field := range value.All() {
		switch key.Str {
		case "apiVersion":
			o.APIVersion = field.Str
		case "kind":
			o.Kind = field.Str
		case "metadata":
			o.Namespace, o.Name = field.Get("namespace").Str, field.Get("name").Str
		case "items":
			items = field
		}
	}
	return items
}
