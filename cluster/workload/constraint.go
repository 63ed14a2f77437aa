package workload

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonewarden/zonewarden/internal/jsonread"
)

// maxConstraints is far above anything real, and keeps comparing them cheap.
const maxConstraints = 1000

// Constraint is a topology spread constraint.
type Constraint struct {
	TopologyKey, WhenUnsatisfiable string
	JSON                           string
}

func readConstraints(in *jsonread.Reader, value gjson.Result) []Constraint {
	var constraints []Constraint
	in.List(value, func(index int, item gjson.Result) {
		if index == maxConstraints {
			in.Fail("within the limit of " + strconv.Itoa(maxConstraints) + " constraints")
		}
		constraint := Constraint{JSON: item.Raw}
		in.Object(item, func(key string, field gjson.Result) {
			switch key {
			case "topologyKey":
				constraint.TopologyKey = in.String(field)
			case "whenUnsatisfiable":
				constraint.WhenUnsatisfiable = in.String(field)
			}
		})
		constraints = append(constraints, constraint)
	})
	return constraints
}

// Equal compares every field.
func (c Constraint) Equal(other Constraint) bool {
	return c.TopologyKey == other.TopologyKey && c.WhenUnsatisfiable == other.WhenUnsatisfiable &&
		(c.JSON == other.JSON || jsonread.Equal(gjson.Parse(c.JSON), gjson.Parse(other.JSON)))
}

// Typed decodes the constraint. A field of the wrong type, which the API server will reject, is left empty.
func (c Constraint) Typed() corev1.TopologySpreadConstraint {
	var typed corev1.TopologySpreadConstraint
	_ = json.Unmarshal([]byte(c.JSON), &typed)
	return typed
}

// HonorsTaints reports whether nodeTaintsPolicy is Honor, as it is in all of ours.
func (c Constraint) HonorsTaints() bool {
	return gjson.Get(c.JSON, "nodeTaintsPolicy").Str == "Honor"
}

// SameConstraints compares two lists in order.
func SameConstraints(a, b []Constraint) bool {
	return slices.EqualFunc(a, b, Constraint.Equal)
}

// Misses reports whether the constraint's selector fails to match a pod's labels. A selector
// that does not parse is left for the API server to reject.
func (c Constraint) Misses(podLabels map[string]string) bool {
	selector, err := metav1.LabelSelectorAsSelector(c.Typed().LabelSelector)
	return err == nil && !selector.Matches(labels.Set(podLabels))
}
