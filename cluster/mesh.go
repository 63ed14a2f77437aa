package cluster

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/meshconfig"
	"github.com/zonewarden/zonewarden/istio/precedence"
)

// mesh holds what the view knows about the mesh as a whole.
type mesh struct {
	// config is the last configuration that istiod accepted, and fault is why it rejects the present one.
	config        meshconfig.Config
	fault         error
	rootNamespace string
	// labels are those of the configuration's ConfigMap.
	labels map[string]string

	istiods map[string]istiod
	// remoteClusters is what istiod or Prometheus last said, and nil if neither has answered.
	remoteClusters *Evidence
	// sidecars lists each namespace's Sidecars in istiod's order.
	sidecars map[string][]*sidecarScope
}

// setMeshConfigMap keeps the last good configuration, as istiod does. It fails only for one that it cannot read.
func (v *View) setMeshConfigMap(key Key, object *corev1.ConfigMap) error {
	if key != v.MeshConfigMap() {
		return nil
	}
	v.mesh.labels = object.Labels
	config, err := meshconfig.Read(object.Data["mesh"])
	if err != nil {
		v.mesh.fault = err
		return fmt.Errorf("data.mesh: %w", err)
	}
	v.mesh.fault = config.Validate()
	if v.mesh.fault == nil {
		v.mesh.config = config
		v.mesh.rootNamespace = cmp.Or(config.RootNamespace, v.options.IstioNamespace)
	}
	v.changedEverywhere()
	return nil
}

// MeshFault says why istiod rejects the mesh's configuration, or is nil. istiod then keeps the last good one that it
// saw, and so does the view: a stock one if it saw none.
func (v *View) MeshFault() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.mesh.fault
}

// MeshDefaultPolicy returns the mesh's defaultTrafficPolicy.
func (v *View) MeshDefaultPolicy() locality.Block {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.mesh.config.Default
}

// Defaults returns what decides a service's routing besides its rules, for a caller that has an Envoy. The service
// may be nil.
func (v *View) Defaults(service *Service) locality.Defaults {
	v.mu.Lock()
	defer v.mu.Unlock()
	istio := v.istio()
	defaults := locality.Defaults{Mesh: v.mesh.config.Balancer, Unready: istio.Unready, Nodes: v}
	if istio.Version.HasDefaultTrafficPolicy() {
		defaults.MeshOutlier = v.mesh.config.Default.Outlier
	}
	if service != nil {
		defaults.Distribution = service.Distribution
		defaults.NodeLocal = service.NodeLocal
		defaults.DNS = service.Resolution == DNS
		defaults.IgnoresPriority = defaults.DNS && !istio.Version.AppliesDNSPriority()
	}
	return defaults
}

// DefaultsFor is Defaults for one caller, which may be in ambient mode.
func (v *View) DefaultsFor(service *Service, client Client) locality.Defaults {
	defaults := v.Defaults(service)
	defaults.Ztunnel = service != nil && service.Waypoint == Key{} && v.Ambient(client)
	return defaults
}

// WorkingNodes counts the nodes of a locality that can run callers.
func (v *View) WorkingNodes(at locality.Locality) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return int(v.nodes.totals[at].working)
}

// NodesWithoutZone counts the nodes that have no zone label, and all nodes.
func (v *View) NodesWithoutZone() (without, all int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for at, totals := range v.nodes.totals {
		if at.Zone == "" {
			without += int(totals.nodes)
		}
	}
	return without, len(v.nodes.byName)
}

// Discovered reports whether the mesh's discoverySelectors let istiod read a namespace. It is true of an unknown one.
func (v *View) Discovered(namespace string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.discovered(namespace)
}

func (v *View) discovered(namespace string) bool {
	ns := v.peek(namespace)
	return !ns.exists || v.mesh.config.Discovers(ns.labels)
}

// visible reports whether istiod shows a service of the owner namespace to the client one.
func (v *View) visible(exportTo []string, owner, client string) bool {
	if len(exportTo) == 0 {
		exportTo = v.mesh.config.ServiceExportTo
	}
	return precedence.Exported(exportTo, owner, client) && v.discovered(owner)
}
