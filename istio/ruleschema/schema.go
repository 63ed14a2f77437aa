// Package ruleschema compares a DestinationRule's manifest with the fields and types that Istio
// declares for it.
package ruleschema

import (
	"reflect"
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"
	networking "istio.io/api/networking/v1alpha3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kind is a type of value, worded to follow "must be".
type kind string

const (
	anything kind = ""
	object   kind = "an object"
	list     kind = "a list"
	text     kind = "a string"
	boolean  kind = "true or false"
	whole    kind = "a whole number"
	number   kind = "a number"
	duration kind = `a duration such as "30s"`
)

// schema describes one value.
type schema struct {
	kind kind
	// names orders fields as Istio declares them.
	names  []string
	fields map[string]*schema
	// each describes the items of a list, or the values of an object whose keys are free.
	each *schema
}

func (s *schema) add(name string, field *schema) {
	if s.fields == nil {
		s.fields = map[string]*schema{}
	}
	s.names, s.fields[name] = append(s.names, name), field
}

var root = sync.OnceValue(func() *schema {
	metadata := &schema{kind: object}
	for field := range reflect.TypeFor[metav1.ObjectMeta]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Type == reflect.TypeFor[map[string]string]() {
			metadata.add(name, &schema{kind: object, each: &schema{kind: text}})
		} else {
			metadata.add(name, &schema{})
		}
	}
	rule := &schema{kind: object}
	rule.add("apiVersion", &schema{kind: text})
	rule.add("kind", &schema{kind: text})
	rule.add("metadata", metadata)
	rule.add("spec", ofMessage(new(networking.DestinationRule).ProtoReflect().Descriptor()))
	rule.add("status", &schema{})
	return rule
})

func ofMessage(message protoreflect.MessageDescriptor) *schema {
	fields := message.Fields()
	switch {
	case message.FullName() == "google.protobuf.Duration":
		return &schema{kind: duration}
	case message.ParentFile().Path() == "google/protobuf/wrappers.proto":
		return ofValue(fields.Get(0))
	}
	described := &schema{kind: object}
	for i := range fields.Len() {
		switch field := fields.Get(i); {
		case field.IsMap():
			described.add(field.JSONName(), &schema{kind: object, each: ofValue(field.MapValue())})
		case field.IsList():
			described.add(field.JSONName(), &schema{kind: list, each: ofValue(field)})
		default:
			described.add(field.JSONName(), ofValue(field))
		}
	}
	return described
}

func ofValue(field protoreflect.FieldDescriptor) *schema {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return ofMessage(field.Message())
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.EnumKind:
		return &schema{kind: text}
	case protoreflect.BoolKind:
		return &schema{kind: boolean}
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return &schema{kind: number}
	default:
		return &schema{kind: whole}
	}
}
