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

	"github.com/zonewarden/zonewarden/internal/strict"
)

// Compare takes a whole DestinationRule as valid JSON. The API server drops its unknown fields,
// and refuses its mistyped ones.
func Compare(rule string) strict.Differences {
	return root().Compare(rule, "spec")
}

var root = sync.OnceValue(func() *strict.Schema {
	metadata := &strict.Schema{Kind: strict.Object}
	for field := range reflect.TypeFor[metav1.ObjectMeta]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Type == reflect.TypeFor[map[string]string]() {
			metadata.Add(name, strict.Of(field.Type))
		} else {
			metadata.Add(name, &strict.Schema{})
		}
	}
	rule := &strict.Schema{Kind: strict.Object}
	rule.Add("apiVersion", &strict.Schema{Kind: strict.Text})
	rule.Add("kind", &strict.Schema{Kind: strict.Text})
	rule.Add("metadata", metadata)
	rule.Add("spec", ofMessage(new(networking.DestinationRule).ProtoReflect().Descriptor()))
	rule.Add("status", &strict.Schema{})
	return rule
})

func ofMessage(message protoreflect.MessageDescriptor) *strict.Schema {
	fields := message.Fields()
	switch {
	case message.FullName() == "google.protobuf.Duration":
		return &strict.Schema{Kind: strict.Duration}
	case message.ParentFile().Path() == "google/protobuf/wrappers.proto":
		return ofValue(fields.Get(0))
	}
	described := &strict.Schema{Kind: strict.Object}
	for i := range fields.Len() {
		switch field := fields.Get(i); {
		case field.IsMap():
			described.Add(field.JSONName(), &strict.Schema{Kind: strict.Object, Each: ofValue(field.MapValue())})
		case field.IsList():
			described.Add(field.JSONName(), &strict.Schema{Kind: strict.List, Each: ofValue(field)})
		default:
			described.Add(field.JSONName(), ofValue(field))
		}
	}
	return described
}

func ofValue(field protoreflect.FieldDescriptor) *strict.Schema {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return ofMessage(field.Message())
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.EnumKind:
		return &strict.Schema{Kind: strict.Text}
	case protoreflect.BoolKind:
		return &strict.Schema{Kind: strict.Boolean}
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return &strict.Schema{Kind: strict.Number}
	default:
		return &strict.Schema{Kind: strict.Whole}
	}
}
