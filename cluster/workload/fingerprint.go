package workload

import (
	"crypto/sha256"
	"encoding/json"
	"maps"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
)

// Fingerprint is equal for pod templates that are the same, their constraints and revision aside.
type Fingerprint [sha256.Size]byte

// FingerprintOf takes the template of one of a workload's revisions.
func (k *Kind) FingerprintOf(template corev1.PodTemplateSpec) Fingerprint {
	template.Spec.TopologySpreadConstraints = nil
	template.Labels = maps.Clone(template.Labels)
	delete(template.Labels, k.RevisionLabel)
	// Kubernetes' protobuf sorts maps, and spells a missing and an empty field alike. It cannot fail.
	encoded, _ := template.Marshal()
	return sha256.Sum256(encoded)
}

// Fingerprint decodes the whole template, which costs more than all the rest of a review.
func (w *Workload) Fingerprint() Fingerprint {
	var template corev1.PodTemplateSpec
	_ = json.Unmarshal([]byte(gjson.Get(w.JSON, "spec.template").Raw), &template) // A broken one matches nothing.
	return w.Kind.FingerprintOf(template)
}
