package policies

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// injection is one constraint of ours, as the mark spells it: "key:maxSkew:whenUnsatisfiable".
type injection struct {
	key, maxSkew, whenUnsatisfiable string
}

func formatMark(injections []injection) string {
	items := make([]string, len(injections))
	for i, in := range injections {
		items[i] = in.key + ":" + in.maxSkew + ":" + in.whenUnsatisfiable
	}
	return strings.Join(items, ",")
}

// parseMark skips what does not parse, as the annotation is open to anyone's editing.
func parseMark(mark string) []injection {
	var injections []injection
	for item := range strings.SplitSeq(mark, ",") {
		key, rest, _ := strings.Cut(item, ":")
		skew, when, complete := strings.Cut(rest, ":")
		if _, err := strconv.ParseUint(skew, 10, 31); complete && err == nil && len(injections) < 2 {
			injections = append(injections, injection{key, skew, when})
		}
	}
	return injections
}

// constraint spells its fields in the API server's order, so comparing rarely has to parse.
func (in injection) constraint(d *workload.Workload) workload.Constraint {
	text := make([]byte, 0, 256+len(d.Selector.Raw))
	text = append(append(text, `{"maxSkew":`...), in.maxSkew...)
	text = gjson.AppendJSONString(append(text, `,"topologyKey":`...), in.key)
	text = gjson.AppendJSONString(append(text, `,"whenUnsatisfiable":`...), in.whenUnsatisfiable)
	text = append(append(text, `,"labelSelector":`...), d.Selector.Raw...)
	text = append(text, `,"nodeTaintsPolicy":"Honor"`...)
	// The API server refuses a key that stands in both the selector and matchLabelKeys.
	if !d.SelectsOn(appsv1.DefaultDeploymentUniqueLabelKey) {
		text = append(text, `,"matchLabelKeys":["`+appsv1.DefaultDeploymentUniqueLabelKey+`"]`...)
	}
	return workload.Constraint{TopologyKey: in.key, WhenUnsatisfiable: in.whenUnsatisfiable, JSON: string(append(text, '}'))}
}

func constraintsOf(injections []injection, d *workload.Workload) []workload.Constraint {
	constraints := make([]workload.Constraint, len(injections))
	for i, in := range injections {
		constraints[i] = in.constraint(d)
	}
	return constraints
}

// wantedSpread returns what the current policy gives a Deployment that has no constraints of
// its own, and any warnings about that.
func (e *Evaluator) wantedSpread(d *workload.Workload, namespace cluster.Namespace) (wanted []injection, warnings []string) {
	config := &e.config.Spread
	if e.config.ModeOf(d.Namespace, namespace) == Disabled {
		return nil, nil
	}
	mode := config.Mode
	for _, label := range [...]struct{ on, value string }{{"the namespace", namespace.Spread}, {"the Deployment", d.SpreadLabel}} {
		if slices.Contains(spreadModes, SpreadMode(label.value)) {
			mode = SpreadMode(label.value)
		} else if label.value != "" {
			warnings = append(warnings, "[spread] the label "+keys.Spread+"="+quote(label.value)+" on "+label.on+" has no effect. Write soft, strict or disabled.")
		}
	}
	asked := slices.Contains(spreadModes, SpreadMode(d.SpreadLabel))
	if mode == NoSpread || !asked && (d.Controlled || d.MountsClaim() || d.Pinned(config.ZoneKey, config.HostKey, locality.ZoneLabel, locality.LegacyZoneLabel, locality.HostnameLabel)) {
		return nil, warnings
	}
	if e.state.NoNodeHasSpreadKey() {
		return nil, append(warnings, "[spread] "+ConstraintsPath+": none added, because no node has the label "+config.ZoneKey+". Label the nodes, or set "+keys.Spread+"=disabled.")
	}
	zone := corev1.ScheduleAnyway
	if mode == Strict {
		zone = corev1.DoNotSchedule
	}
	return []injection{
		{config.ZoneKey, strconv.Itoa(int(config.ZoneMaxSkew)), string(zone)},
		{config.HostKey, strconv.Itoa(int(config.HostMaxSkew)), string(corev1.ScheduleAnyway)},
	}, warnings
}
