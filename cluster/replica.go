package cluster

import (
	"bytes"
	"strconv"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/internal/keys"
)

// SlotAnnotation records on a pod the Slot that it was given at admission.
const SlotAnnotation = "zonewarden.io/slot"

// Slot is a place for one pod: a zone, and the deletion cost that goes with its rank there.
type Slot struct {
	Zone string
	Cost int32
}

// String spells the slot as its annotation does: "eu-a:-3".
func (s Slot) String() string {
	return s.Zone + ":" + strconv.Itoa(int(s.Cost))
}

func slotOf(pod *corev1.Pod) Slot {
	zone, text, _ := strings.Cut(pod.Annotations[SlotAnnotation], ":")
	cost, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return Slot{}
	}
	return Slot{zone, int32(cost)}
}

// CostWriter says who wrote a pod's deletion cost.
type CostWriter uint8

// The writers.
const (
	NoCost CostWriter = iota
	OurCost
	ForeignCost
)

// CostOf returns a pod's deletion cost and who wrote it. A field manager owns one that was written
// with the pod or after it. One that a webhook added has none, and is ours if the slot agrees.
func CostOf(pod *corev1.Pod) (int32, CostWriter) {
	text, exists := pod.Annotations[corev1.PodDeletionCost]
	if !exists {
		return 0, NoCost
	}
	cost, err := strconv.ParseInt(text, 10, 32)
	ours := int32(cost) == slotOf(pod).Cost
	for _, entry := range pod.ManagedFields {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+corev1.PodDeletionCost+`"`)) {
			if entry.Manager != keys.Name {
				return 0, ForeignCost
			}
			ours = true
		}
	}
	// Ours are negative, so any other was put in its place on the way.
	if err != nil || !ours || cost >= 0 {
		return 0, ForeignCost
	}
	return int32(cost), OurCost
}

// Replica is a pod that its owner counts: one that is neither terminating nor finished.
type Replica struct {
	Name string
	// Node is empty until the pod is scheduled. Until then, Zone is that of its slot.
	Node, Zone string
	// Cost is the deletion cost if that is ours, and otherwise 0.
	Cost   int32
	CostBy CostWriter
	// SlotCost is the cost that it was given at admission, or 0.
	SlotCost int32
	// Annotated is set if the pod has any annotation.
	Annotated bool
}

// replica is how a Replica is kept.
type replica struct {
	node      unique.Handle[string]
	slot      unique.Handle[Slot]
	cost      int32
	costBy    CostWriter
	annotated bool
}

func readReplica(pod *corev1.Pod) replica {
	read := replica{
		node:      unique.Make(pod.Spec.NodeName),
		slot:      unique.Make(slotOf(pod)),
		annotated: len(pod.Annotations) > 0,
	}
	read.cost, read.costBy = CostOf(pod)
	return read
}
