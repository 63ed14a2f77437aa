// Package destinationrule reads DestinationRules from JSON.
package destinationrule

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Group is the API group of DestinationRules. Its three versions share one schema.
const Group = "networking.istio.io"

// RevisionLabel names the revision of istiod that an object belongs to.
const RevisionLabel = "istio.io/rev"

// MaxPolicies bounds the combinations of subset and port in one rule, which grow as a product.
const MaxPolicies = 20000

// Rule is a DestinationRule. Its strings share memory with the JSON that it was read from.
type Rule struct {
	Namespace, Name      string
	UID, ResourceVersion string
	// Created is an RFC 3339 time in UTC, which sorts as text. It is empty in most files.
	Created string
	// Controlled is set when a controller owns the rule.
	Controlled   bool
	Controller   Owner
	BalanceLabel string
	// Revision is the label istio.io/rev. Other revisions of istiod ignore a rule that has one.
	Revision    string
	Annotations Annotations
	// OurLabels and OurAnnotations list the keys that begin with our name, known or not.
	OurLabels, OurAnnotations []string

	// Spec is what Istio sees. Written is what the user wrote: Spec without the balancer's
	// additions, once weights.Strip has taken them out. It is the same pointer when there are none.
	Spec, Written *locality.Spec
	// MarkErr says why the balancer's mark could not be read.
	MarkErr error
	// Tampered is set when the mark lists additions that the spec no longer holds.
	Tampered bool

	// Unknown is set only for a rule read from a file: the API server drops such fields.
	Unknown []UnknownField
	// Invalid and Repeated are for files too: values that the API server or istiod would refuse,
	// and keys that are written twice. Each Fix is a sentence that follows the Path.
	Invalid, Repeated []UnknownField

	// JSON is the whole object.
	JSON string
	// SpecJSON and WrittenJSON are the JSON of Spec and Written.
	SpecJSON, WrittenJSON string
}

// Owner is an entry of ownerReferences.
type Owner struct {
	APIVersion, Kind, Name, UID string
}

// Annotations holds the values of our annotations.
type Annotations struct {
	Ignore, MaxOverloadPercent, MaxRatePerEndpoint, Callers, Drain, Standby, Health string
	// Weights is the balancer's mark.
	Weights string
}

// Read reads a rule from valid JSON. A value of the wrong type gives a *jsonread.TypeError.
func Read(object string) (*Rule, error) {
	rule := &Rule{JSON: object, Spec: &locality.Spec{}}
	var in reader
	in.Object(gjson.Parse(object), func(key string, field gjson.Result) {
		switch key {
		case "metadata":
			in.metadata(field, rule)
		case "spec":
			rule.Spec, rule.SpecJSON = in.spec(field), field.Raw
		}
	})
	if err := in.Err(); err != nil {
		return nil, err
	}
	rule.Written, rule.WrittenJSON = rule.Spec, rule.SpecJSON
	if count := rule.Spec.PolicyCount(); count > MaxPolicies && rule.ConcernsLocality() {
		return nil, fmt.Errorf("spec has %d combinations of subset and port; the limit is %d", count, MaxPolicies)
	}
	return rule, nil
}

// Balanced reports whether the rule asks for the balancer.
func (r *Rule) Balanced() bool {
	return r.BalanceLabel == "enabled"
}

// SameObject reports whether two rules are versions of one object.
func (r *Rule) SameObject(other *Rule) bool {
	return r.Name == other.Name && r.Namespace == other.Namespace
}

// ConcernsLocality reports whether the rule is any of our business.
func (r *Rule) ConcernsLocality() bool {
	for block := range r.Spec.Blocks() {
		if block.Outlier != nil || block.Setting() != nil || block.Balancer != nil && block.Balancer.ZoneAware != nil {
			return true
		}
	}
	return r.BalanceLabel != ""
}

func (in *reader) metadata(value gjson.Result, rule *Rule) {
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "namespace":
			rule.Namespace = in.String(field)
		case "name":
			rule.Name = in.String(field)
		case "uid":
			rule.UID = in.String(field)
		case "resourceVersion":
			rule.ResourceVersion = in.String(field)
		case "creationTimestamp":
			rule.Created = in.String(field)
		case "ownerReferences":
			in.owners(field, rule)
		case "labels":
			in.labels(field, rule)
		case "annotations":
			// Looking first spares most rules the unescaping of kubectl's copy of the manifest.
			if in.Opaque(field).Get(keys.Name + "*").Exists() {
				in.annotations(field, rule)
			}
		}
	})
}

func (in *reader) owners(value gjson.Result, rule *Rule) {
	in.List(value, func(_ int, owner gjson.Result) {
		if in.Bool(in.Opaque(owner).Get("controller")) {
			rule.Controlled = true
			rule.Controller = Owner{
				APIVersion: owner.Get("apiVersion").Str,
				Kind:       owner.Get("kind").Str,
				Name:       owner.Get("name").Str,
				UID:        owner.Get("uid").Str,
			}
		}
	})
}

func (in *reader) labels(value gjson.Result, rule *Rule) {
	in.Object(value, func(key string, field gjson.Result) {
		if strings.HasPrefix(key, keys.Name) {
			rule.OurLabels = append(rule.OurLabels, key)
		}
		switch key {
		case keys.Balance:
			rule.BalanceLabel = in.String(field)
		case RevisionLabel:
			rule.Revision = in.String(field)
		}
	})
}

func (in *reader) annotations(value gjson.Result, rule *Rule) {
	into := &rule.Annotations
	in.Object(value, func(key string, field gjson.Result) {
		if strings.HasPrefix(key, keys.Name) {
			rule.OurAnnotations = append(rule.OurAnnotations, key)
		}
		switch key {
		case keys.Ignore:
			into.Ignore = in.String(field)
		case keys.MaxOverloadPercent:
			into.MaxOverloadPercent = in.String(field)
		case keys.MaxRatePerEndpoint:
			into.MaxRatePerEndpoint = in.String(field)
		case keys.Callers:
			into.Callers = in.String(field)
		case keys.Drain:
			into.Drain = in.String(field)
		case keys.Standby:
			into.Standby = in.String(field)
		case keys.Health:
			into.Health = in.String(field)
		case keys.Weights:
			into.Weights = in.String(field)
		}
	})
}

type reader struct {
	jsonread.Reader
	items int
}

// UnknownField is a field that a DestinationRule's schema does not have.
type UnknownField struct {
	Path string
	// Fix says what was probably meant, as a sentence. Users' text in both must be quoted.
	Fix string
}
