// Package locality models Istio's locality load balancing: which setting applies to a subset
// and port, and where that setting sends a caller's traffic. It is pure.
package locality

import (
	"cmp"
	"strings"
)

// The labels from which Istio takes a locality.
const (
	RegionLabel   = "topology.kubernetes.io/region"
	ZoneLabel     = "topology.kubernetes.io/zone"
	SubzoneLabel  = "topology.istio.io/subzone"
	NetworkLabel  = "topology.istio.io/network"
	HostnameLabel = "kubernetes.io/hostname"

	LegacyZoneLabel     = "failure-domain.beta.kubernetes.io/zone"
	legacyRegionLabel   = "failure-domain.beta.kubernetes.io/region"
	overrideLabel       = "topology.istio.io/locality"
	legacyOverrideLabel = "istio-locality"
)

// Locality is where a pod runs. Any part may be empty.
type Locality struct {
	Region, Zone, Subzone string
}

// Parse splits "region/zone/subzone" as Istio does: it drops a fourth segment and never fails.
func Parse(text string) Locality {
	region, rest, _ := strings.Cut(text, "/")
	zone, rest, _ := strings.Cut(rest, "/")
	subzone, _, _ := strings.Cut(rest, "/")
	return Locality{region, zone, subzone}
}

// OfNode reads a node's locality from its labels.
func OfNode(labels map[string]string) Locality {
	return Locality{
		Region:  cmp.Or(labels[RegionLabel], labels[legacyRegionLabel]),
		Zone:    cmp.Or(labels[ZoneLabel], labels[LegacyZoneLabel]),
		Subzone: labels[SubzoneLabel],
	}
}

// Override returns the locality that a workload's own labels give it in place of its node's.
func Override(labels map[string]string) (Locality, bool) {
	text, found := labels[overrideLabel]
	if !found {
		text = labels[legacyOverrideLabel]
	}
	// A label value cannot hold a slash, so dots stand in. ServiceEntry labels can.
	if !strings.Contains(text, "/") {
		text = strings.ReplaceAll(text, ".", "/")
	}
	return Parse(text), text != ""
}

func (l Locality) String() string {
	switch {
	case l.Subzone != "":
		return l.Region + "/" + l.Zone + "/" + l.Subzone
	case l.Zone != "":
		return l.Region + "/" + l.Zone
	default:
		return l.Region
	}
}

// WholeZone drops the subzone.
func (l Locality) WholeZone() Locality {
	return Locality{Region: l.Region, Zone: l.Zone}
}

// Compare orders localities by region, zone and subzone.
func (l Locality) Compare(other Locality) int {
	switch {
	case l.Region != other.Region:
		return strings.Compare(l.Region, other.Region)
	case l.Zone != other.Zone:
		return strings.Compare(l.Zone, other.Zone)
	default:
		return strings.Compare(l.Subzone, other.Subzone)
	}
}

// IsTopologyKey reports whether a failoverPriority key names a part of the locality.
func IsTopologyKey(key string) bool {
	return key == RegionLabel || key == ZoneLabel || key == SubzoneLabel
}
