package audit

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/policies"
)

// An upgrade that changed the names would announce every standing finding again.
func TestEventNamesOutliveARelease(t *testing.T) {
	fault := policies.Fault{Scope: locality.Scope{Subset: "v1", Port: 80}, Subject: "eu/*", Amount: 90, Excess: 10}
	found := finding{corev1.ObjectReference{Name: "web", UID: "1234"}, policies.Finding{Check: "weight-sum", Fault: fault}}
	if got, want := eventName(&found), "web.f99e4c4d2bdb075e"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
