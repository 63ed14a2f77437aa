// Package workload knows the kinds of workload, and reads from one what spread and the checks need.
package workload

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
)

// The pod spec's field for spread constraints, and its path in a workload.
const (
	ConstraintsKey  = "topologySpreadConstraints"
	ConstraintsPath = "spec.template.spec." + ConstraintsKey
)

// Workload keeps most fields as JSON, to be read only if the decision turns on them. Its
// strings share memory with that JSON.
type Workload struct {
	Kind                 *Kind
	Namespace, Name, UID string
	SpreadLabel          string
	// Mark is the annotation that lists the constraints that we injected.
	Mark string
	// Controlled is set when a controller owns the workload.
	Controlled bool
	// Primary is set when that controller is Flagger, which copies the pod spec from a canary.
	Primary  bool
	Selector gjson.Result
	PodSpec
	// JSON is the whole object, for the fields that few decisions read.
	JSON string

	labels, annotations, managedFields, podMetadata gjson.Result
}

var (
	spreadLabelPath = gjson.Escape(keys.Spread)
	markPath        = gjson.Escape(keys.Injected)
	ignorePath      = gjson.Escape(keys.Ignore)
)

// Read reads a workload from valid JSON. A value of the wrong type gives a *jsonread.TypeError.
func (k *Kind) Read(object string) (*Workload, error) {
	var in jsonread.Reader
	w := &Workload{Kind: k, JSON: object}
	in.Object(gjson.Parse(object), func(key string, field gjson.Result) {
		switch key {
		case "metadata":
			w.readMetadata(&in, field)
		case "spec":
			w.readSpec(&in, field)
		}
	})
	if err := in.Err(); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *Workload) readMetadata(in *jsonread.Reader, value gjson.Result) {
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "namespace":
			w.Namespace = in.String(field)
		case "name":
			w.Name = in.String(field)
		case "uid":
			w.UID = in.String(field)
		case "labels":
			w.labels = in.Opaque(field)
			w.SpreadLabel = in.String(w.labels.Get(spreadLabelPath))
		case "annotations":
			w.annotations = in.Opaque(field)
			w.Mark = in.String(w.annotations.Get(markPath))
		case "ownerReferences":
			w.Controlled = in.Controlled(field)
			w.Primary = strings.HasPrefix(field.Get("#(controller==true).apiVersion").Str, "flagger.app/")
		case "managedFields":
			w.managedFields = field
		}
	})
}

// readSpec asks by path, which unlike a walk does not scan the pod spec once for each level.
func (w *Workload) readSpec(in *jsonread.Reader, spec gjson.Result) {
	w.Selector = spec.Get("selector")
	w.podMetadata = spec.Get("template.metadata")
	in.At(spec, "template.spec", func(podSpec gjson.Result) { w.read(in, podSpec) })
}

// Complete reports whether there is a selector and a pod spec. The API server rejects a
// workload without them, after mutation and in better words than ours.
func (w *Workload) Complete() bool {
	return w.Selector.IsObject() && w.whole.IsObject()
}

// HasAnnotations reports whether metadata.annotations exists for a patch to add to.
func (w *Workload) HasAnnotations() bool {
	return w.annotations.IsObject()
}

// Ignore returns the value of the ignore annotation.
func (w *Workload) Ignore() string {
	return w.annotations.Get(ignorePath).Str
}

// PodLabels returns the labels of the pod template.
func (w *Workload) PodLabels() map[string]string {
	var in jsonread.Reader
	return in.StringMap(w.podMetadata.Get("labels"))
}

// SamePods reports whether two pod templates are the same, their constraints aside.
func (w *Workload) SamePods(other *Workload) bool {
	return jsonread.Equal(w.podMetadata, other.podMetadata) &&
		(w.whole.Raw == other.whole.Raw || jsonread.EqualExcept(w.whole, other.whole, ConstraintsKey))
}

// SelectsOn reports whether the workload's selector uses a label key.
func (w *Workload) SelectsOn(key string) bool {
	for label := range w.Selector.Get("matchLabels").Keys() {
		if label.Str == key {
			return true
		}
	}
	for expression := range w.Selector.Get("matchExpressions").Values() {
		if expression.Get("key").Str == key {
			return true
		}
	}
	return false
}

// Replicas returns spec.replicas, and false if it is left to the default or to an autoscaler.
func (w *Workload) Replicas() (int, bool) {
	replicas := gjson.Get(w.JSON, "spec.replicas")
	return int(replicas.Int()), replicas.Type == gjson.Number
}

// Metadata returns the workload's labels and annotations, and its pod template's metadata.
func (w *Workload) Metadata() (labels, annotations, pod gjson.Result) {
	return w.labels, w.annotations, w.podMetadata
}
