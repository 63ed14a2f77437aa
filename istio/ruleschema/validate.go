package ruleschema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/strict"
)

// Invalid is a value that the API server or istiod would refuse.
type Invalid struct {
	Path string
	// Fix is a sentence that follows the path.
	Fix string
}

// maxInvalid is more than a person mends in one go.
const maxInvalid = 20

// Validate takes a whole DestinationRule, in which Compare found no mistyped value, and its
// namespace. It leaves localityLbSetting's own faults to the checks.
func Validate(rule, namespace string) []Invalid {
	var found []Invalid
	root := value{Result: gjson.Parse(rule), found: &found}
	validateMetadata(root.field("metadata"), namespace)
	spec := root.field("spec")
	if !spec.set() {
		spec.refuse("is required.")
		return found
	}
	specConstraints().validate(spec)
	validateSpec(spec, namespace)
	return found
}

// value is a part of a rule, which can report its own faults.
type value struct {
	gjson.Result
	path  string
	found *[]Invalid
}

// set takes null as absent, since the API server drops it.
func (v value) set() bool {
	return v.Type != gjson.Null
}

func (v value) field(name string) value {
	return value{v.Get(name), strict.Join(v.path, name), v.found}
}

func (v value) has(name string) bool {
	return v.Get(name).Type != gjson.Null
}

// children yields an object's fields that are set, or a list's items with empty keys.
func (v value) children(yield func(string, value) bool) {
	if v.Type != gjson.JSON {
		return
	}
	for key, child := range v.All() {
		path := v.path + "[" + strconv.Itoa(int(key.Num)) + "]"
		if v.IsObject() {
			path = strict.Join(v.path, key.Str)
		}
		if (v.IsArray() || child.Type != gjson.Null) && !yield(key.Str, value{child, path, v.found}) {
			return
		}
	}
}

// refuse keeps the first fault of a field, as the CRD and istiod often find the same one.
func (v value) refuse(format string, args ...any) {
	reported := slices.ContainsFunc(*v.found, func(earlier Invalid) bool { return earlier.Path == v.path })
	if !reported && len(*v.found) < maxInvalid {
		*v.found = append(*v.found, Invalid{v.path, fmt.Sprintf(format, args...)})
	}
}

func (v value) quoted() string {
	return jsonread.Quote(v.Str)
}

func validateMetadata(v value, namespace string) {
	var meta metav1.ObjectMeta
	if err := json.Unmarshal([]byte(v.Raw), &meta); v.set() && err != nil {
		v.refuse("cannot be read: %.200s.", err)
		return
	}
	meta.Namespace = namespace
	if meta.Name == "" && meta.GenerateName != "" {
		meta.Name = meta.GenerateName + "x"
	}
	faults := validation.ValidateObjectMeta(&meta, true, validation.NameIsDNSSubdomain, field.NewPath(v.path))
	for _, fault := range faults {
		at := value{path: fault.Field, found: v.found}
		if fault.Type == field.ErrorTypeRequired {
			at.refuse("is required.")
			continue
		}
		reason, _, _ := strings.Cut(fault.Detail, " (e.g.")
		at.refuse("%s is not valid: %s.", jsonread.Quote(fmt.Sprint(fault.BadValue)), reason)
	}
}
