package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// KeyOf names a rule.
func KeyOf(rule *destinationrule.Rule) Key {
	return Key{Namespace: rule.Namespace, Name: rule.Name}
}

// PutRule adds or replaces a DestinationRule, which must not be changed afterwards.
func (v *View) PutRule(rule *destinationrule.Rule) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.setRule(KeyOf(rule), rule)
}

func (v *View) setRule(key Key, next *destinationrule.Rule) {
	if previous := v.rules[key]; previous != nil {
		delete(v.rules, key)
		bucket := v.bucketOf(previous)
		unindex(v.rulesByHost, bucket, previous)
		unindex(v.managed, bucket.Name, previous)
		v.ruleChanged(bucket.Name)
	}
	if next != nil {
		v.rules[key] = next
		bucket := v.bucketOf(next)
		v.rulesByHost[bucket] = inserted(v.rulesByHost[bucket], next)
		v.managed[bucket.Name] = append(v.managed[bucket.Name], next)
		v.ruleChanged(bucket.Name)
	}
}

func unindex[K comparable](index map[K][]*destinationrule.Rule, key K, rule *destinationrule.Rule) {
	index[key] = slices.DeleteFunc(index[key], func(other *destinationrule.Rule) bool { return other == rule })
	if len(index[key]) == 0 {
		delete(index, key)
	}
}

func (v *View) ruleChanged(host string) {
	if strings.HasPrefix(host, "*") {
		host = AnyHost
	}
	v.notify(host)
}

func (v *View) bucketOf(rule *destinationrule.Rule) Key {
	return Key{Namespace: rule.Namespace, Name: v.Expand(rule.Spec.Host, rule.Namespace)}
}

func inserted(rules []*destinationrule.Rule, rule *destinationrule.Rule) []*destinationrule.Rule {
	at, _ := slices.BinarySearchFunc(rules, rule, func(a, b *destinationrule.Rule) int {
		return byAge(a.Created, b.Created, KeyOf(a), KeyOf(b))
	})
	return slices.Insert(rules, at, rule)
}

// byAge is Istio's order. An object with no time is yet to be created, so it is the youngest.
func byAge(createdA, createdB string, a, b Key) int {
	const never = "~"
	return cmp.Or(
		strings.Compare(cmp.Or(createdA, never), cmp.Or(createdB, never)),
		strings.Compare(a.Name, b.Name),
		strings.Compare(a.Namespace, b.Namespace),
	)
}

// Rule returns a DestinationRule, or nil.
func (v *View) Rule(key Key) *destinationrule.Rule {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.rules[key]
}

// Rules returns every DestinationRule, by namespace and name.
func (v *View) Rules() []*destinationrule.Rule {
	v.mu.Lock()
	rules := slices.Collect(maps.Values(v.rules))
	v.mu.Unlock()
	slices.SortFunc(rules, func(a, b *destinationrule.Rule) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return rules
}
