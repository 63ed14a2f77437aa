package render

import (
	"cmp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Helm's own functions for what this file does are in packages that compile JSON Schema's
// meta-schemas at start-up, which would slow every command by a fifth. A test compares the two.

// table is a chart's values, which have no schema.
type table = map[string]any

func clone(values table) table {
	return runtime.DeepCopyJSON(values)
}

func lookup(values table, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(values, strings.Split(strings.TrimSpace(path), ".")...)
	return value
}

func tableAt(values table, path string) table {
	found, _ := lookup(values, path).(table)
	return found
}

// overlay lays values over defaults. A null removes a default.
func overlay(defaults, values table) table {
	merged := loader.MergeMaps(defaults, values)
	for key, value := range values {
		inner, isTable := value.(table)
		if _, hasDefault := defaults[key]; value == nil && hasDefault {
			delete(merged, key)
		} else if under, both := defaults[key].(table); isTable && both {
			merged[key] = overlay(under, inner)
		}
	}
	return merged
}

// withoutNulls is for a chart's own values, where Helm 4 takes a null as unset.
func withoutNulls(values table) table {
	kept := table{}
	for key, value := range values {
		if inner, isTable := value.(table); isTable {
			kept[key] = withoutNulls(inner)
		} else if value != nil {
			kept[key] = value
		}
	}
	return kept
}

// resolve returns a chart's values, with those of its subcharts within. It leaves the chart with
// the subcharts that are on, under their aliases. tags are nil for the top chart.
func (r *release) resolve(c *chart.Chart, given, tags table) common.Values {
	values := overlay(withoutNulls(c.Values), given)
	if tags == nil {
		tags = loader.MergeMaps(nil, tableAt(values, "tags"))
	}
	var enabled []*chart.Chart
	for _, dependency := range dependenciesOf(c) {
		name := cmp.Or(dependency.Alias, dependency.Name)
		original := subchartNamed(c, dependency.Name)
		if original == nil {
			if isOn(dependency, values, tags) {
				r.missing = append(r.missing, dependency.Name)
			}
			continue
		}
		subchart := copyAs(original, name)
		own, _ := values[name].(table)
		own = loader.MergeMaps(own, table{"global": loader.MergeMaps(nil, tableAt(values, "global"))})
		if !isOn(dependency, loader.MergeMaps(values, table{name: overlay(subchart.Values, own)}), tags) {
			continue
		}
		values[name] = table(r.resolve(subchart, own, tags))
		values = loader.MergeMaps(imported(dependency, values[name].(table)), values)
		enabled = append(enabled, subchart)
	}
	c.SetDependencies(enabled...)
	return values
}

// dependenciesOf adds the subcharts that Chart.yaml does not list, which are always on.
func dependenciesOf(c *chart.Chart) []*chart.Dependency {
	all := slices.Clone(c.Metadata.Dependencies)
	for _, subchart := range c.Dependencies() {
		if !slices.ContainsFunc(all, func(listed *chart.Dependency) bool { return listed.Name == subchart.Name() }) {
			all = append(all, &chart.Dependency{Name: subchart.Name()})
		}
	}
	return all
}

func copyAs(original *chart.Chart, name string) *chart.Chart {
	copied := *original
	copied.Metadata = new(*original.Metadata)
	copied.Metadata.Name = name
	return &copied
}

// isOn goes by the first condition that is set, and else by whether any tag is on.
func isOn(dependency *chart.Dependency, values, tags table) bool {
	for condition := range strings.SplitSeq(dependency.Condition, ",") {
		if on, isSet := lookup(values, condition).(bool); isSet {
			return on
		}
	}
	anyTag := func(on bool) bool {
		return slices.ContainsFunc(dependency.Tags, func(tag string) bool { return tags[tag] == on })
	}
	return anyTag(true) || !anyTag(false)
}

// imported returns what import-values takes from a subchart's values.
func imported(dependency *chart.Dependency, child table) (values table) {
	for _, entry := range dependency.ImportValues {
		from, to := "", "."
		switch entry := entry.(type) {
		case string:
			from = "exports." + entry
		case table:
			from, _ = entry["child"].(string)
			to, _ = entry["parent"].(string)
		}
		part := tableAt(child, from)
		for _, key := range slices.Backward(strings.FieldsFunc(to, func(r rune) bool { return r == '.' })) {
			part = table{key: part}
		}
		values = loader.MergeMaps(part, values)
	}
	return values
}
