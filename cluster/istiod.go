package cluster

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/meshconfig"
)

const (
	versionLabel    = "app.kubernetes.io/version"
	defaultRevision = "default"
)

// Istio describes the control plane that the view is of.
type Istio struct {
	Revision string
	// Version is the newest that the model covers unless VersionKnown.
	Version      meshconfig.Version
	VersionKnown bool
	Unready      locality.UnreadyPolicy
}

// istiod is a pod of the control plane.
type istiod struct {
	revision string
	version  meshconfig.Version
	// clusterName is CLUSTER_ID. The other two are the variables that override the version's way with unready pods.
	clusterName, autoSendUnready, sendUnready string
	// metrics is the address of its metrics, and empty unless it is ready.
	metrics string
}

// setIstiod takes any pod, or nil for a deleted one. Only Istio's own namespace is trusted to hold istiod.
func (v *View) setIstiod(key Key, object *corev1.Pod) {
	if key.Namespace != v.options.IstioNamespace {
		return
	}
	istio, clusters := v.istio(), v.otherClusters()
	delete(v.mesh.istiods, key.Name)
	if object != nil && object.Labels["app"] == "istiod" && len(object.Spec.Containers) > 0 {
		if v.mesh.istiods == nil {
			v.mesh.istiods = map[string]istiod{}
		}
		v.mesh.istiods[key.Name] = readIstiod(object)
	}
	if istio != v.istio() || clusters != v.otherClusters() {
		v.changedEverywhere()
	}
}

func readIstiod(object *corev1.Pod) istiod {
	isDiscovery := func(container corev1.Container) bool { return container.Name == "discovery" }
	container := &object.Spec.Containers[max(0, slices.IndexFunc(object.Spec.Containers, isDiscovery))]
	env := map[string]string{}
	for _, variable := range container.Env {
		env[variable.Name] = variable.Value
	}
	image, _, _ := strings.Cut(container.Image, "@")
	tag := image[strings.LastIndexByte(image, ':')+1:]
	read := istiod{
		revision:        cmp.Or(object.Labels[destinationrule.RevisionLabel], defaultRevision),
		version:         cmp.Or(meshconfig.ParseVersion(tag), meshconfig.ParseVersion(object.Labels[versionLabel])),
		clusterName:     env["CLUSTER_ID"],
		autoSendUnready: env["PILOT_AUTO_SEND_UNHEALTHY_ENDPOINTS"],
		sendUnready:     env["PILOT_SEND_UNHEALTHY_ENDPOINTS"],
	}
	if stateOf(object) == podReady && object.Status.PodIP != "" {
		port := cmp.Or(object.Annotations["prometheus.io/port"], "15014")
		read.metrics = net.JoinHostPort(object.Status.PodIP, port)
	}
	return read
}

// Istio returns the revision that owns the mesh's ConfigMap, and its version: from the configuration, else from
// istiod's pods, else from that ConfigMap's label.
func (v *View) Istio() Istio {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.istio()
}

func (v *View) istio() Istio {
	istio := Istio{Revision: v.revision()}
	// During an upgrade in place, the newest pod is the one that stays.
	var newest istiod
	var newestName string
	for name, pod := range v.mesh.istiods {
		order := cmp.Or(cmp.Compare(pod.version, newest.version), cmp.Compare(name, newestName))
		if pod.revision == istio.Revision && order > 0 {
			newest, newestName = pod, name
		}
	}
	configured := meshconfig.ParseVersion(v.options.IstioVersion)
	known := cmp.Or(configured, newest.version, meshconfig.ParseVersion(v.mesh.labels[versionLabel]))
	istio.Version = cmp.Or(known, meshconfig.Newest)
	istio.VersionKnown = known != 0
	istio.Unready = istio.Version.Unready()
	if isSetTo(newest.sendUnready, true) {
		istio.Unready = locality.SendUnready
	} else if isSetTo(newest.autoSendUnready, false) {
		istio.Unready = locality.WithholdUnready
	}
	return istio
}

func isSetTo(variable string, wanted bool) bool {
	if variable == "" {
		return false
	}
	value, err := strconv.ParseBool(variable)
	return err == nil && value == wanted
}

// configuredRevision is the one that the mesh's ConfigMap belongs to.
func (v *View) configuredRevision() string {
	named, hasSuffix := strings.CutPrefix(v.options.MeshConfigMap, "istio-")
	if !hasSuffix {
		named = defaultRevision
	}
	return cmp.Or(v.mesh.labels[destinationrule.RevisionLabel], named)
}

// revision is the configured one. If only others run, it is the last of them by name.
func (v *View) revision() string {
	named := v.configuredRevision()
	running := ""
	for _, pod := range v.mesh.istiods {
		if pod.revision == named {
			return named
		}
		running = max(running, pod.revision)
	}
	return cmp.Or(running, named)
}

// missingMeshConfigMap names the ConfigMap of the revision that runs, if that is not the configured one.
func (v *View) missingMeshConfigMap() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch revision := v.revision(); revision {
	case v.configuredRevision():
		return ""
	case defaultRevision:
		return "istio"
	default:
		return "istio-" + revision
	}
}

// inRevision reports whether an istiod reads an object with this value of istio.io/rev.
func inRevision(label, revision string) bool {
	return label == "" || label == revision
}

// OfOtherRevision reports whether a rule's label keeps the view's istiod from reading it.
func (v *View) OfOtherRevision(rule *destinationrule.Rule) bool {
	return rule.Revision != "" && rule.Revision != v.Istio().Revision
}

// Istiod is a ready pod of the control plane.
type Istiod struct {
	Pod Key
	// Metrics is the host and port of its metrics.
	Metrics string
}

// Istiods lists the ready pods of every revision, by name.
func (v *View) Istiods() []Istiod {
	v.mu.Lock()
	defer v.mu.Unlock()
	var ready []Istiod
	for name, pod := range v.mesh.istiods {
		if pod.metrics != "" {
			ready = append(ready, Istiod{Key{Namespace: v.options.IstioNamespace, Name: name}, pod.metrics})
		}
	}
	slices.SortFunc(ready, func(a, b Istiod) int { return strings.Compare(a.Pod.Name, b.Pod.Name) })
	return ready
}
