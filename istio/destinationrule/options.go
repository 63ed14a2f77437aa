package destinationrule

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// MaxOverloadLimit is the highest cap that a rule or the configuration may set.
const MaxOverloadLimit = 1000

// maxCallerSelectors bounds the searches of pods for one rule.
const maxCallerSelectors = 16

// maxStandbyRegions bounds the percents that each row spends on them.
const maxStandbyRegions = 8

// maxOptionLength holds some 200 zones, or any selector.
const maxOptionLength = 4096

// Options are what a rule's annotations ask of the balancer.
type Options struct {
	// MaxOverloadPercent is nil when the configured default applies.
	MaxOverloadPercent *int
	// MaxRatePerEndpoint is 0 when unset.
	MaxRatePerEndpoint float64
	// CallerSelectors is empty when unset. A pod that matches any of them is a caller.
	CallerSelectors []CallerSelector
	Drain           []Drained
	Standby         Standby
}

// Standby is the standby annotation: the other regions that must stay reachable.
type Standby struct {
	None    bool
	Regions []string
}

// IsSet reports whether the annotation says anything.
func (s Standby) IsSet() bool {
	return s.None || len(s.Regions) > 0
}

// ParseStandby reads the annotation of a rule or a Service. Its error says what to give instead.
func ParseStandby(text string) (Standby, error) {
	want := fmt.Errorf(`"none", or up to %d regions such as "us-east-1, us-west-2"`, maxStandbyRegions)
	if len(text) > maxOptionLength {
		return Standby{}, want
	}
	regions := SplitList(text)
	if len(regions) == 1 && strings.EqualFold(regions[0], "none") {
		return Standby{None: true}, nil
	}
	for i := range regions {
		regions[i] = strings.TrimSuffix(regions[i], "/*")
		if regions[i] == "" || strings.EqualFold(regions[i], "none") || len(validation.IsValidLabelValue(regions[i])) > 0 {
			return Standby{}, want
		}
	}
	slices.Sort(regions)
	regions = slices.Compact(regions)
	if len(regions) > maxStandbyRegions {
		return Standby{}, want
	}
	return Standby{Regions: regions}, nil
}

// CallerSelector is an item of the callers annotation.
type CallerSelector struct {
	// Namespace is empty for every namespace.
	Namespace string
	Selector  labels.Selector
}

// String spells the item as the annotation does.
func (c CallerSelector) String() string {
	return cmp.Or(c.Namespace, "*") + ":" + c.Selector.String()
}

// Drained is an item of the drain annotation: "region/zone", "region/*" or a bare zone name.
type Drained string

// Matches reports whether the item names a locality's zone.
func (d Drained) Matches(at locality.Locality) bool {
	if !strings.Contains(string(d), "/") {
		return string(d) == at.Zone
	}
	return locality.Pattern(d).Matches(at)
}

// Drains reports whether a zone must get nothing.
func (o *Options) Drains(at locality.Locality) bool {
	return slices.ContainsFunc(o.Drain, func(d Drained) bool { return d.Matches(at) })
}

// OptionError is an annotation that does not parse.
type OptionError struct {
	Key, Value string
	Want       error
}

// Options parses the balancer's annotations.
func (r *Rule) Options() (Options, []OptionError) {
	var options Options
	var faults []OptionError
	parse := func(key, value string, into func(string) error) {
		var err error
		if len(value) > maxOptionLength {
			err = fmt.Errorf("at most %d bytes", maxOptionLength)
		} else if text := strings.TrimSpace(value); text != "" {
			err = into(text)
		}
		if err != nil {
			faults = append(faults, OptionError{key, value, err})
		}
	}
	parse(keys.MaxOverloadPercent, r.Annotations.MaxOverloadPercent, options.parseOverload)
	parse(keys.MaxRatePerEndpoint, r.Annotations.MaxRatePerEndpoint, options.parseRate)
	parse(keys.Callers, r.Annotations.Callers, func(text string) error {
		return options.parseCallers(text, r.Namespace)
	})
	parse(keys.Drain, r.Annotations.Drain, options.parseDrain)
	parse(keys.Standby, r.Annotations.Standby, func(text string) (err error) {
		options.Standby, err = ParseStandby(text)
		return err
	})
	return options, faults
}

func (o *Options) parseOverload(text string) error {
	percent, err := strconv.Atoi(text)
	if err != nil || percent < 0 || percent > MaxOverloadLimit {
		return fmt.Errorf("a whole number from 0 to %d", MaxOverloadLimit)
	}
	o.MaxOverloadPercent = &percent
	return nil
}

func (o *Options) parseRate(text string) error {
	rate, err := strconv.ParseFloat(text, 64)
	if err != nil || !(rate > 0) || math.IsInf(rate, 0) {
		return errors.New("a number of requests per second above 0")
	}
	o.MaxRatePerEndpoint = rate
	return nil
}

// parseCallers splits on semicolons and a colon, which no selector can hold. A slash could be part of a key.
func (o *Options) parseCallers(text, ownNamespace string) error {
	want := fmt.Errorf(`up to %d label selectors, each after an optional "namespace:" or "*:", `+
		`such as "app=web; shop:app=cart"`, maxCallerSelectors)
	var selectors []CallerSelector
	for item := range strings.SplitSeq(text, ";") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		namespace := ownNamespace
		if before, after, found := strings.Cut(item, ":"); found {
			namespace, item = strings.TrimSpace(before), after
			if namespace == "*" {
				namespace = ""
			} else if len(validation.IsDNS1123Label(namespace)) > 0 {
				return want
			}
		}
		selector, err := labels.Parse(item)
		if err != nil {
			return want
		}
		selectors = append(selectors, CallerSelector{namespace, selector})
	}
	if len(selectors) == 0 || len(selectors) > maxCallerSelectors {
		return want
	}
	o.CallerSelectors = selectors
	return nil
}

func (o *Options) parseDrain(text string) error {
	for _, item := range SplitList(text) {
		pattern := locality.Pattern(item)
		if pattern.Validate() != nil || pattern == locality.Anywhere || locality.Parse(string(pattern.Stem())).Subzone != "" {
			return fmt.Errorf(`a list of zones such as "eu/a, eu/b", which %s is not`, jsonread.Quote(item))
		}
		o.Drain = append(o.Drain, Drained(item))
	}
	return nil
}

// SplitList splits an annotation's list on commas and white space.
func SplitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}
