// Package spread decides which topology spread constraints a workload gets.
package spread

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Policy is spread as it applies in one namespace.
type Policy struct {
	Config *Config
	Nodes  interface{ NoNodeHasSpreadKey() bool }
	// Exempt is set where Zonewarden is disabled altogether.
	Exempt bool
	// NamespaceLabel is the value of the namespace's spread label.
	NamespaceLabel string
}

// Wants reports whether a workload with no constraints of its own would get ours.
func (p Policy) Wants(w *workload.Workload) bool {
	wanted, _ := p.wanted(w)
	return len(wanted) > 0
}

func (p Policy) wanted(w *workload.Workload) (wanted []injection, warnings []string) {
	if p.Exempt {
		return nil, nil
	}
	mode := p.Config.Mode
	for _, label := range [...]struct{ on, value string }{{"namespace", p.NamespaceLabel}, {w.Kind.Name, w.SpreadLabel}} {
		if slices.Contains(modes, Mode(label.value)) {
			mode = Mode(label.value)
		} else if label.value != "" {
			warnings = append(warnings, fmt.Sprintf(unknownMode, jsonread.Quote(label.value), label.on))
		}
	}
	asked := slices.Contains(modes, Mode(w.SpreadLabel))
	if mode == Disabled || !asked && p.skips(w) {
		return nil, warnings
	}
	if p.Nodes.NoNodeHasSpreadKey() {
		return nil, append(warnings, fmt.Sprintf(noZones, p.Config.ZoneKey))
	}
	zone := corev1.ScheduleAnyway
	if mode == Strict {
		zone = corev1.DoNotSchedule
	}
	return []injection{
		{p.Config.ZoneKey, strconv.Itoa(int(p.Config.ZoneMaxSkew)), string(zone)},
		{p.Config.HostKey, strconv.Itoa(int(p.Config.HostMaxSkew)), string(corev1.ScheduleAnyway)},
	}, warnings
}

const (
	unknownMode = "[spread] the label " + keys.Spread + "=%s on the %s has no effect. Write soft, strict or disabled."
	noZones     = "[spread] " + workload.ConstraintsPath + ": none added, because no node has the label %s. " +
		"Label the nodes, or set " + keys.Spread + "=disabled."
)

// skips reports whether something else decides the workload's template or its pods' zone.
func (p Policy) skips(w *workload.Workload) bool {
	return w.Controlled || w.MountsClaim() ||
		w.Pinned(p.Config.ZoneKey, p.Config.HostKey, locality.ZoneLabel, locality.LegacyZoneLabel, locality.HostnameLabel)
}
