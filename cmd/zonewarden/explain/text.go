package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

const (
	labelWidth = 9
	proseWidth = 90
)

// Text lays the answer out for a person.
func (a *Answer) Text(palette terminal.Palette) string {
	var out strings.Builder
	field := func(label, text string) {
		out.WriteString(palette.Paint(terminal.Bold, fmt.Sprintf("%-*s", labelWidth, label)))
		out.WriteString(terminal.Wrap(text, proseWidth, strings.Repeat(" ", labelWidth)) + "\n")
	}
	a.writeHeading(field)
	if len(a.From) > 0 {
		out.WriteString("\n" + palette.Table(a.matrix()))
	}
	if len(a.Zones) > 0 {
		out.WriteString("\n" + palette.Table(a.zoneTable()))
	}
	if len(a.From)+len(a.Notes) > 0 || a.FailedPercent > 0 {
		out.WriteString("\n")
	}
	if len(a.Versions) > 0 {
		field("Versions", listShares(a.Versions))
	}
	if len(a.From) > 0 {
		field("Traffic", a.result())
	} else if a.FailedPercent > 0 {
		field("Traffic", "no pod is left, so every call fails")
	}
	for _, failing := range a.Failing {
		field("Fails", terminal.Percent(failing.FailedPercent)+" of the calls to "+failing.String())
	}
	if a.HottestLoad > 0 {
		field("Load", fmt.Sprintf("the busiest pod has %.2f times the mean", a.HottestLoad))
	}
	for _, note := range a.Notes {
		field("Note", note)
	}
	return out.String()
}

func (a *Answer) writeHeading(field func(label, text string)) {
	host := a.Host
	if a.Port != 0 {
		host += ":" + strconv.Itoa(int(a.Port))
	}
	if a.Subset != "" {
		host += ", subset " + a.Subset
	}
	field("Host", fmt.Sprintf("%s (%s %s/%s)", host, a.Service.Kind, a.Service.Namespace, a.Service.Name))
	caller := "a sidecar in the namespace " + a.Caller.Namespace
	if a.Caller.Ambient {
		caller = "a pod in ambient mode in the namespace " + a.Caller.Namespace
	}
	if len(a.Caller.Labels) > 0 {
		caller += " with the labels " + labels.Set(a.Caller.Labels).String()
	}
	field("Caller", caller)
	if len(a.Rules) == 0 {
		field("Rule", "none")
	} else {
		field("Rule", strings.Join(a.Rules, " merged with ")+", from "+a.Level)
	}
	for _, passed := range a.PassedOver {
		field("", "not "+passed.Rule+": "+passed.Reason)
	}
	if a.Setting != "" {
		field("Setting", a.Setting)
	}
	field("Mode", string(a.Mode))
	field("Why", a.Reason)
	if a.Demand.Source != "" {
		field("Demand", "from "+a.Demand.Description)
	}
	if a.Health != "" {
		field("Health", a.Health)
	}
	if len(a.Drained) > 0 {
		field("Drained", strings.Join(a.Drained, ", "))
	}
	if len(a.Failed) > 0 {
		field("What if", "the pods in "+strings.Join(a.Failed, " and ")+" are gone, and the callers there stay")
	}
}

func (a *Answer) result() string {
	result := "how much crosses a zone is unknown, as no endpoint has one"
	if a.CrossZonePercent != nil {
		result = fmt.Sprintf("%s crosses a zone, %s stays in its own",
			terminal.Percent(*a.CrossZonePercent), terminal.Percent(*a.LocalPercent))
	}
	if a.OwnFailedPercent > 0 {
		result += ", " + terminal.Percent(a.OwnFailedPercent) + " fails"
	}
	return result
}

func listShares(shares map[string]float64) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		items = append(items, orNone(name)+" "+terminal.Percent(shares[name]))
	}
	return strings.Join(items, ", ")
}

func orNone(name string) string {
	return cmp.Or(name, "(none)")
}
