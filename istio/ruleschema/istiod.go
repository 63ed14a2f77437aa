package ruleschema

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

// This file and policy.go follow ValidateDestinationRule, in Istio's pkg/config/validation.

func validateSpec(spec value, namespace string) {
	if host := spec.field("host"); !isWildcardDomain(host.Str) {
		host.refuse("%s is not a host name. Write a service's name, with no scheme, port or path.", host.quoted())
	}
	validateTrafficPolicy(spec.field("trafficPolicy"), namespace)
	names := map[string]bool{}
	for _, subset := range spec.field("subsets").children {
		if !subset.set() {
			continue
		}
		name := subset.field("name")
		if !isLabel(name.Str) {
			name.refuse("%s is not a subset's name. Use up to 63 letters, digits and inner hyphens.", name.quoted())
		} else if names[name.Str] {
			name.refuse("%s names an earlier subset too. Rename or remove one.", name.quoted())
		}
		names[name.Str] = true
		validateLabels(subset.field("labels"))
		validateTrafficPolicy(subset.field("trafficPolicy"), namespace)
	}
	validateExportTo(spec.field("exportTo"), namespace, spec.has("workloadSelector"))
	for key, label := range spec.field("workloadSelector").field("matchLabels").children {
		if key == "" || strings.Contains(key+label.Str, "*") {
			label.refuse("needs a key, and cannot hold a wildcard.")
		}
	}
}

func validateLabels(labels value) {
	for key, label := range labels.children {
		// Istio, unlike Kubernetes, admits capitals in a key's prefix and a value of any length.
		shortened := label.Str
		if len(shortened) > content.LabelValueMaxLength && strings.Trim(shortened, labelCharacters+"_.") == "" {
			shortened = shortened[:1] + shortened[len(shortened)-1:]
		}
		if len(content.IsLabelKey(strings.ToLower(key)))+len(content.IsLabelValue(shortened)) > 0 {
			label.refuse("is not a valid label. Use letters and digits, with -, _ or . between them.")
		}
	}
}

func validateExportTo(exportTo value, namespace string, hasSelector bool) {
	seen := map[string]bool{}
	for _, entry := range exportTo.children {
		target := entry.Str
		if target == "." {
			target = namespace
		}
		switch {
		case seen[target]:
			entry.refuse("%s repeats an earlier entry. Remove it.", entry.quoted())
		case target != "*" && !isLabel(target):
			entry.refuse(`%s is not ".", "*" or a namespace's name.`, entry.quoted())
		case hasSelector && target != namespace:
			entry.refuse("cannot be %s, as a rule with a workloadSelector stays in its namespace.", entry.quoted())
		}
		seen[target] = true
	}
	if seen["*"] && len(seen) > 1 {
		exportTo.refuse(`holds "*" beside other entries. Keep "*" or the others.`)
	}
}

const labelCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

// isLabel is Istio's test of a DNS label, which admits capitals.
func isLabel(text string) bool {
	return text != "" && len(text) <= 63 && strings.Trim(text, labelCharacters) == "" && strings.Trim(text, "-") == text
}

func isDomain(name string) bool {
	labels := strings.Split(name, ".")
	last := len(labels) - 1
	for _, label := range labels[:last] {
		if !isLabel(label) {
			return false
		}
	}
	_, notNumeric := strconv.Atoi(labels[last])
	return len(name) <= 255 && notNumeric != nil && (labels[last] == "" || isLabel(labels[last]))
}

func isWildcardDomain(name string) bool {
	first, rest, _ := strings.Cut(name, ".")
	if suffix, wildcard := strings.CutPrefix(first, "*"); wildcard {
		first = cmp.Or(suffix, "x")
		first = strings.TrimPrefix(first, "-")
	}
	return len(name) <= 255 && isLabel(first) && isDomain(rest)
}

func isIP(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}
