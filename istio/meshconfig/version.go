package meshconfig

import (
	"regexp"
	"strconv"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// Version is the minor number of an Istio release, such as 31 for 1.31.
type Version int

// The model covers these versions. It takes Newest where it cannot tell.
const (
	Oldest Version = 27
	Newest Version = 32
)

// The releases in which routing changed.
const (
	dnsPrioritySince   Version = 30
	sendsUnreadySince  Version = 31
	defaultPolicySince Version = 31
)

// Istio's source tree calls its charts 1.0.0, and no release below 1.10 is in use.
var versionPattern = regexp.MustCompile(`^v?1\.([1-9]\d)(?:$|[^\d])`)

// ParseVersion reads a version or an image's tag, such as "1.30" or "1.30.4-distroless". It returns 0 for other text.
func ParseVersion(text string) Version {
	if text == "" {
		return 0
	}
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	minor, _ := strconv.Atoi(match[1]) // The pattern allows only digits.
	return Version(minor)
}

func (v Version) String() string {
	return "1." + strconv.Itoa(int(v))
}

// Supported reports whether the model covers the version.
func (v Version) Supported() bool {
	return Oldest <= v && v <= Newest
}

// AppliesDNSPriority reports whether failoverPriority has an effect on a DNS ServiceEntry. The versions in which it
// has one crash if the entry has endpoints in several localities.
func (v Version) AppliesDNSPriority() bool {
	return v >= dnsPrioritySince
}

// HasDefaultTrafficPolicy reports whether istiod knows the mesh's defaultTrafficPolicy.
func (v Version) HasDefaultTrafficPolicy() bool {
	return v >= defaultPolicySince
}

// Unready says what istiod does with unready endpoints unless its environment says otherwise.
func (v Version) Unready() locality.UnreadyPolicy {
	if v >= sendsUnreadySince {
		return locality.SendUnreadyUnlessPanic
	}
	return locality.WithholdUnready
}
