package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/zonewarden/zonewarden/internal/strict"
)

// ErrEmpty is what Decode returns for a document with nothing in it.
var ErrEmpty = errors.New("the document is empty")

// Dialect says how loosely a document may be written.
type Dialect int

const (
	// Exact wants a value for each key, and booleans spelt true or false.
	Exact Dialect = iota
	// HelmValues also takes yes, no, on and off, and keeps the default of a key with no value.
	HelmValues
)

// Decoder reads documents of our own formats, where an unknown or repeated key is an error.
type Decoder[T any] struct {
	dialect Dialect
	schema  func() *strict.Schema
}

// NewDecoder returns a decoder that goes by T's json tags.
func NewDecoder[T any](dialect Dialect) Decoder[T] {
	return Decoder[T]{dialect, sync.OnceValue(func() *strict.Schema { return strict.Of(reflect.TypeFor[T]()) })}
}

// Decode reads a document over a value. Its error names the first fault's file, line and field.
func (d Decoder[T]) Decode(document *Document, into *T) error {
	text, problem := document.asWritten(d.dialect)
	if problem != nil {
		return errors.New(problem.String())
	}
	if text == "null" {
		return ErrEmpty
	}
	switch found := d.schema().Compare(text, ""); {
	case len(found.Unknown) > 0:
		return document.Errorf(found.Unknown[0].Path, "is an unknown field. %s", found.Unknown[0].Fix)
	case len(found.Repeated) > 0:
		return document.Errorf(found.Repeated[0], "appears twice")
	case len(found.Mistyped) > 0:
		return document.Errorf(found.Mistyped[0].Path, "must be %s", found.Mistyped[0].Want)
	case len(found.Null) > 0 && d.dialect == Exact:
		return document.Errorf(found.Null[0], "has no value")
	}
	err := json.Unmarshal([]byte(text), into)
	if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// Only a number too wide for its field gets past the schema.
		return document.Errorf(fault.Field, "is out of range")
	}
	return err
}

// Errorf places a fault at a field. The message continues a sentence that begins with the path.
func (d *Document) Errorf(path, format string, args ...any) error {
	message := strings.TrimSpace(path + " " + fmt.Sprintf(format, args...))
	at, _ := d.Find(slices.Collect(steps(path)))
	return errors.New(Problem{at.File, at.Line, message}.String())
}
