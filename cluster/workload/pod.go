package workload

import (
	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
)

// Pod is what placement needs from a new pod. Its strings share memory with the JSON.
type Pod struct {
	// Name is empty if the API server is to generate it.
	Name string
	// OwnerKind and OwnerName name the pod's controller, if that is in the apps group.
	OwnerKind, OwnerName string
	PodSpec

	annotations gjson.Result
}

// ReadPod reads a pod from valid JSON. A value of the wrong type gives a *jsonread.TypeError.
func ReadPod(object string) (*Pod, error) {
	var in jsonread.Reader
	pod := &Pod{}
	in.Object(gjson.Parse(object), func(key string, field gjson.Result) {
		switch key {
		case "metadata":
			pod.readMetadata(&in, field)
		case "spec":
			pod.read(&in, field)
		}
	})
	return pod, in.Err()
}

func (p *Pod) readMetadata(in *jsonread.Reader, value gjson.Result) {
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "name":
			p.Name = in.String(field)
		case "annotations":
			p.annotations = in.Opaque(field)
		case "ownerReferences":
			if owner := field.Get("#(controller==true)"); owner.Get("apiVersion").Str == "apps/v1" {
				p.OwnerKind = owner.Get("kind").Str
				p.OwnerName = owner.Get("name").Str
			}
		}
	})
}

// HasAnnotations reports whether metadata.annotations exists for a patch to add to.
func (p *Pod) HasAnnotations() bool {
	return p.annotations.IsObject()
}

// Annotated reports whether the pod has an annotation.
func (p *Pod) Annotated(key string) bool {
	return p.annotations.Get(gjson.Escape(key)).Exists()
}
