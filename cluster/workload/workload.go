// Package workload reads what the spread decision needs from a Deployment, and no more.
package workload

import (
	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
)

// ConstraintsKey is the pod spec's field for spread constraints.
const ConstraintsKey = "topologySpreadConstraints"

// Workload keeps most fields as JSON, to be read only if the decision turns on them. Its
// strings share memory with that JSON.
type Workload struct {
	Namespace, Name, UID string
	SpreadLabel          string
	// Mark lists the constraints that we injected.
	Mark string
	// Controlled is set when a controller owns the Deployment.
	Controlled  bool
	Selector    gjson.Result
	Constraints []Constraint

	annotations, managedFields      gjson.Result
	podMetadata, podSpec            gjson.Result
	nodeName                        string
	nodeSelector, affinity, volumes gjson.Result
}

var (
	spreadLabelPath = gjson.Escape(keys.Spread)
	markPath        = gjson.Escape(keys.Injected)
	ignorePath      = gjson.Escape(keys.Ignore)
)

// Read reads a Deployment from valid JSON. A value of the wrong type gives a *jsonread.TypeError.
func Read(object string) (*Workload, error) {
	var in jsonread.Reader
	d := &Workload{}
	in.Object(gjson.Parse(object), func(key string, field gjson.Result) {
		switch key {
		case "metadata":
			d.readMetadata(&in, field)
		case "spec":
			d.readSpec(&in, field)
		}
	})
	if err := in.Err(); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Workload) readMetadata(in *jsonread.Reader, value gjson.Result) {
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "namespace":
			d.Namespace = in.String(field)
		case "name":
			d.Name = in.String(field)
		case "uid":
			d.UID = in.String(field)
		case "labels":
			d.SpreadLabel = in.String(in.Opaque(field).Get(spreadLabelPath))
		case "annotations":
			d.annotations = in.Opaque(field)
			d.Mark = in.String(d.annotations.Get(markPath))
		case "ownerReferences":
			d.Controlled = in.Controlled(field)
		case "managedFields":
			d.managedFields = field
		}
	})
}

// readSpec asks by path, which unlike a walk does not scan the pod spec once for each level.
func (d *Workload) readSpec(in *jsonread.Reader, spec gjson.Result) {
	d.Selector, d.podMetadata = spec.Get("selector"), spec.Get("template.metadata")
	in.At(spec, "template.spec", func(podSpec gjson.Result) { d.readPodSpec(in, podSpec) })
}

func (d *Workload) readPodSpec(in *jsonread.Reader, value gjson.Result) {
	d.podSpec = value
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case ConstraintsKey:
			d.Constraints = readConstraints(in, field)
		case "nodeName":
			d.nodeName = in.String(field)
		case "nodeSelector":
			d.nodeSelector = in.Opaque(field)
		case "affinity":
			d.affinity = in.Opaque(field)
		case "volumes":
			d.volumes = field
		}
	})
}

// Complete reports whether there is a selector and a pod spec. The API server rejects a
// Deployment without them, after mutation and in better words than ours.
func (d *Workload) Complete() bool {
	return d.Selector.IsObject() && d.podSpec.IsObject()
}

// HasAnnotations reports whether metadata.annotations exists for a patch to add to.
func (d *Workload) HasAnnotations() bool {
	return d.annotations.IsObject()
}

// Ignore returns the value of the ignore annotation.
func (d *Workload) Ignore() string {
	return d.annotations.Get(ignorePath).Str
}

// PodLabels returns the labels of the pod template.
func (d *Workload) PodLabels() map[string]string {
	var in jsonread.Reader
	return in.StringMap(d.podMetadata.Get("labels"))
}

// SamePods reports whether two pod templates are the same, their constraints aside.
func (d *Workload) SamePods(other *Workload) bool {
	return jsonread.Equal(d.podMetadata, other.podMetadata) &&
		(d.podSpec.Raw == other.podSpec.Raw || jsonread.EqualExcept(d.podSpec, other.podSpec, ConstraintsKey))
}
