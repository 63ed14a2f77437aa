// Package spread decides where pods go: the constraints of a Deployment's template, the zone that each
// new pod prefers, and the order in which a scale-down takes them.
package spread

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Policy is spread as it applies in one namespace.
type Policy struct {
	Config *Config
	View   *cluster.View
	// Exempt is set where Zonewarden is disabled altogether.
	Exempt bool
	// NamespaceLabel is the value of the namespace's spread label.
	NamespaceLabel string
}

// Wants reports whether a template with no constraints of its own would get ours. Only a
// Deployment's does: the other kinds are spread pod by pod.
func (p Policy) Wants(w *workload.Workload) bool {
	wanted, _ := p.wanted(w)
	return w.Kind == workload.Deployment && len(wanted) > 0
}

// mode returns the mode of a workload that has the given label, and whether the label set it.
func (p Policy) mode(label string) (mode Mode, asked bool) {
	switch {
	case p.Exempt:
		return Disabled, false
	case slices.Contains(modes, Mode(label)):
		return Mode(label), true
	case slices.Contains(modes, Mode(p.NamespaceLabel)):
		return Mode(p.NamespaceLabel), false
	default:
		return p.Config.Mode, false
	}
}

const (
	unknownMode = "[spread] the label " + keys.Spread + "=%s on the %s has no effect. " +
		"Write soft, strict, demand or disabled."
	noneAdded      = "[spread] " + workload.ConstraintsPath + ": none added, because "
	labelNodes     = " Label the nodes, or set " + keys.Spread + "=disabled."
	noneLabelled   = noneAdded + "no node has the label %s." + labelNodes
	someUnlabelled = noneAdded + "the label %s is missing from %d of the nodes that the pods can use." + labelNodes
	oneZone        = "[spread] strict spreads nothing yet: the nodes that the pods can use are all in one zone. " +
		"Add nodes in another."
)

func (p Policy) wanted(w *workload.Workload) (wanted []injection, warnings []string) {
	if p.Exempt {
		return nil, nil
	}
	for _, label := range [...]struct{ on, value string }{{"namespace", p.NamespaceLabel}, {w.Kind.Name, w.SpreadLabel}} {
		if label.value != "" && !slices.Contains(modes, Mode(label.value)) {
			warnings = append(warnings, fmt.Sprintf(unknownMode, jsonread.Quote(label.value), label.on))
		}
	}
	mode, asked := p.mode(w.SpreadLabel)
	if mode == Disabled || !asked && (w.Controlled || w.MountsClaim() || p.pinned(&w.PodSpec)) {
		return nil, warnings
	}
	zones, unlabelled := p.zones(w.NodeFilter())
	if unlabelled != "" {
		return nil, append(warnings, unlabelled)
	}
	if mode == Strict && len(zones.Usable) == 1 && !zones.Karpenter {
		warnings = append(warnings, oneZone)
	}
	return p.injections(mode, zones.Karpenter), warnings
}

func (p Policy) pinned(spec *workload.PodSpec) bool {
	return spec.Pinned(p.Config.ZoneKey, p.Config.HostKey,
		locality.ZoneLabel, locality.LegacyZoneLabel, locality.HostnameLabel)
}

// zones returns the zones that the pods can use, and a warning if constraints would do harm there.
// The scheduler shuns a node that lacks the key of a soft constraint, and bars it under a hard one.
func (p Policy) zones(filter workload.NodeFilter) (zones *cluster.Domains, unlabelled string) {
	zones = p.View.Domains(filter, p.Config.ZoneKey)
	unlabelled = lacksLabel(zones, p.Config.ZoneKey)
	// Every kubelet sets the hostname label.
	if unlabelled == "" && p.Config.HostKey != locality.HostnameLabel {
		unlabelled = lacksLabel(p.View.Domains(filter, p.Config.HostKey), p.Config.HostKey)
	}
	return zones, unlabelled
}

func lacksLabel(domains *cluster.Domains, key string) (warning string) {
	switch {
	case domains.Nodes > 0 && domains.Labelled == 0:
		return fmt.Sprintf(noneLabelled, key)
	case domains.Unlabelled > 0:
		return fmt.Sprintf(someUnlabelled, key, domains.Unlabelled)
	default:
		return ""
	}
}

// podsPerNode is the kubelet's default limit. As a host skew it still ranks nodes for the
// scheduler, but gives Karpenter no reason to launch one.
const podsPerNode = 110

// injections returns the constraints of a mode. Karpenter launches nodes to satisfy even a soft
// constraint, so on its nodes only strict, which asks for a node in each zone, gets any.
func (p Policy) injections(mode Mode, karpenter bool) []injection {
	zone := injection{p.Config.ZoneKey, strconv.Itoa(int(p.Config.ZoneMaxSkew)), string(corev1.ScheduleAnyway)}
	host := injection{p.Config.HostKey, strconv.Itoa(int(p.Config.HostMaxSkew)), string(corev1.ScheduleAnyway)}
	if mode == Strict {
		zone.whenUnsatisfiable = string(corev1.DoNotSchedule)
	} else if karpenter {
		return nil
	}
	if karpenter {
		host.maxSkew = strconv.Itoa(max(podsPerNode, int(p.Config.HostMaxSkew)))
	}
	return []injection{zone, host}
}
