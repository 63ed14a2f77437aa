package cluster

import (
	"strings"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// Evidence says how it is known that a mesh spans clusters, as a clause that can follow "because". It is empty for
// a mesh of one cluster.
type Evidence string

// SetOtherClusters records what istiod, Prometheus or a manifest says of other clusters.
func (v *View) SetOtherClusters(evidence Evidence) {
	v.mu.Lock()
	defer v.mu.Unlock()
	before := v.otherClusters()
	v.mesh.remoteClusters = &evidence
	if v.otherClusters() != before {
		v.notify(AnyHost)
	}
}

// OtherClusters returns the evidence that the mesh spans clusters, or "". A watched view is stale until istiod has
// been asked once.
func (v *View) OtherClusters() Evidence {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.otherClusters()
}

// OtherClustersAnswered reports whether SetOtherClusters has been called.
func (v *View) OtherClustersAnswered() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.mesh.remoteClusters != nil
}

func (v *View) otherClusters() Evidence {
	istioNamespace := v.peek(v.options.IstioNamespace)
	switch configured := v.options.MultiCluster; {
	case configured != nil && *configured:
		return "istio.multiCluster is true"
	case configured != nil:
		return ""
	case istioNamespace.controlPlaneClusters != "":
		return "Istio's namespace names a control plane in another cluster"
	case v.mesh.remoteClusters != nil:
		return *v.mesh.remoteClusters
	}
	// With no answer, go by the setup that Istio asks only of a mesh that spans clusters or networks.
	const guess = " (a guess, as istiod could not be asked: istio.multiCluster settles it)"
	if istioNamespace.labels[locality.NetworkLabel] != "" {
		return "Istio's namespace names a network" + guess
	}
	for _, pod := range v.mesh.istiods {
		if pod.clusterName != "" && pod.clusterName != "Kubernetes" {
			return "istiod has been given a cluster name" + guess
		}
	}
	return ""
}

// SpansClusters reports whether a full host name may have endpoints in other clusters, which the view cannot see.
func (v *View) SpansClusters(host string) bool {
	return v.OtherClusters() != "" && !v.ClusterLocal(host)
}

// ClusterLocal reports whether Istio keeps calls to a full host name inside the caller's cluster.
func (v *View) ClusterLocal(host string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	settings := v.mesh.config.ClusterLocal
	system := "*.kube-system" + v.serviceSuffix
	for pattern := range ruleHosts(host) {
		local, isSet := settings[pattern]
		switch {
		case isSet:
			return local
		case pattern == "kubernetes.default"+v.serviceSuffix:
			return true
		case pattern == system && !exemptsAny(settings, system):
			return true
		}
	}
	return false
}

// exemptsAny reports whether a host under a wildcard is set to be global. istiod then drops that default altogether.
func exemptsAny(clusterLocal map[string]bool, wildcard string) bool {
	for host, local := range clusterLocal {
		if !local && strings.HasSuffix(host, wildcard[1:]) {
			return true
		}
	}
	return false
}
