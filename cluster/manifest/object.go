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

// Lines returns the line of each field, such as spec.subsets[0].labels["a/b"]. For a field that is
// not written, it is the line of the nearest one around it. A call parses the document again.
func (o *Object) Lines(paths ...string) []int {
	return o.document.linesOf(o.prefix, paths...)
}

// Problem places a message at one of the object's fields.
func (o *Object) Problem(path, message string) Problem {
	return Problem{o.File(), o.Lines(path)[0], message}
}

// Unrendered says that a field still holds a template's action.
func (o *Object) Unrendered(path string) Problem {
	return o.Problem(path, unrendered)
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
