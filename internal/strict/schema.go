// Package strict compares JSON with a schema, and words each difference for the file's author.
package strict

import (
	"cmp"
	"reflect"
	"strings"
)

// Kind is a type of value, worded to follow "must be".
type Kind string

// The kinds.
const (
	Anything Kind = ""
	Object   Kind = "an object"
	List     Kind = "a list"
	Text     Kind = "a string"
	Boolean  Kind = "true or false"
	Whole    Kind = "a whole number"
	Number   Kind = "a number"
	Duration Kind = `a duration such as "30s"`
)

// Schema describes one value.
type Schema struct {
	Kind   Kind
	Fields map[string]*Schema
	// Each describes the items of a list, or the values of an object whose keys are free.
	Each *Schema
	// names keeps the fields in their declared order.
	names []string
}

// Add declares an object's next field.
func (s *Schema) Add(name string, field *Schema) {
	if s.Fields == nil {
		s.Fields = map[string]*Schema{}
	}
	s.Fields[name] = field
	s.names = append(s.names, name)
}

// Of describes a Go type as encoding/json reads it.
func Of(t reflect.Type) *Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return Of(t.Elem())
	case reflect.Struct:
		return ofStruct(t)
	case reflect.Map:
		return &Schema{Kind: Object, Each: Of(t.Elem())}
	case reflect.Slice:
		return &Schema{Kind: List, Each: Of(t.Elem())}
	case reflect.String:
		return &Schema{Kind: Text}
	case reflect.Bool:
		return &Schema{Kind: Boolean}
	case reflect.Float32, reflect.Float64:
		return &Schema{Kind: Number}
	default:
		return &Schema{Kind: Whole}
	}
}

func ofStruct(t reflect.Type) *Schema {
	schema := &Schema{Kind: Object}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && !field.Anonymous && name != "-" {
			schema.Add(cmp.Or(name, field.Name), Of(field.Type))
		}
	}
	return schema
}
