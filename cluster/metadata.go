package cluster

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/zonewarden/zonewarden/internal/keys"
)

// Metadata is what the view keeps of a Service's or ServiceEntry's metadata.
type Metadata struct {
	UID types.UID
	// Labels holds ours, Istio's and the Gateway API's. Annotations holds ours.
	Labels, Annotations map[string]string
}

func newMetadata(uid types.UID, labels, annotations map[string]string) Metadata {
	return Metadata{
		UID:         uid,
		Labels:      mentioning(labels, keys.Name, "istio.io/", "gateway.networking.k8s.io/"),
		Annotations: mentioning(annotations, keys.Name),
	}
}

// mentioning keeps the keys that contain one of some words. Most objects have none, and get nil.
func mentioning(all map[string]string, words ...string) map[string]string {
	var kept map[string]string
	for key, value := range all {
		if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(key, word) }) {
			continue
		}
		if kept == nil {
			kept = map[string]string{}
		}
		kept[key] = value
	}
	return kept
}
