package cluster

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// Installation is what Zonewarden has been told for the whole cluster. It is kept in annotations of the
// MutatingWebhookConfiguration, so it outlives restarts and upgrades, and ends with an uninstall.
type Installation struct {
	Exists bool
	// Released is set while `zonewarden release` has paused all that writes.
	Released bool
	// Drains lists the zones that `zonewarden drain` has moved every balanced service off.
	Drains []destinationrule.Drained
}

// InstallationOf reads Zonewarden's MutatingWebhookConfiguration.
func InstallationOf(object *admissionv1.MutatingWebhookConfiguration) Installation {
	installation := Installation{Exists: true, Released: object.Annotations[keys.Released] != ""}
	for _, zone := range destinationrule.SplitList(object.Annotations[keys.Drain]) {
		installation.Drains = append(installation.Drains, destinationrule.Drained(zone))
	}
	return installation
}

// Installation returns the zero value if Zonewarden is not installed, or the user may not see that it is.
func (v *View) Installation() Installation {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.installation
}

// Drains returns the zones that are drained for every balanced service.
func (v *View) Drains() []destinationrule.Drained {
	return v.Installation().Drains
}

func (v *View) setInstallation(object *admissionv1.MutatingWebhookConfiguration) {
	// An uninstall deletes the object before the pods, which must not start to write again meanwhile.
	if object == nil {
		v.installation.Exists = false
		return
	}
	previous, next := v.installation, InstallationOf(object)
	v.installation = next
	if next.Released != previous.Released || !slices.Equal(next.Drains, previous.Drains) {
		v.notify(AnyHost)
	}
}
