package drain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// knownZone is a zone that a weight can name.
type knownZone struct {
	locality.Locality
	// serves is set if some service has a ready endpoint there.
	serves bool
}

// zonesOf lists the zones of the cluster's nodes and endpoints, in order.
func zonesOf(view *cluster.View) []knownZone {
	serves := map[locality.Locality]bool{}
	for _, nodes := range view.NodeCallers() {
		serves[nodes.Locality.WholeZone()] = false
	}
	for _, host := range view.Hosts() {
		service := view.Service(host.Name, host.Namespace)
		if service == nil {
			continue
		}
		for _, group := range service.Endpoints(0, nil) {
			at := group.Locality.WholeZone()
			serves[at] = serves[at] || group.Ready > 0
		}
	}
	var zones []knownZone
	for at := range serves {
		if at.Nameable() {
			zones = append(zones, knownZone{at, serves[at]})
		}
	}
	slices.SortFunc(zones, func(a, b knownZone) int { return a.Compare(b.Locality) })
	return zones
}

// resolve turns what the user typed into "region/zone" or "region/*".
func resolve(name string, known []knownZone) (zone, error) {
	var matches []zone
	for _, each := range known {
		switch name {
		case each.Zone, each.String(), string(each.Pattern()):
			matches = append(matches, zone(each.String()))
		case each.Region + "/*":
			return zone(name), nil
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return "", fmt.Errorf("%s is a zone of several regions; name one of %s", jsonread.Quote(name), join(matches))
	case len(known) == 0:
		return "", fmt.Errorf("there is no zone: no node has both %s and %s", locality.RegionLabel, locality.ZoneLabel)
	}
	names := make([]string, len(known))
	for i, each := range known {
		names[i] = each.String()
	}
	return "", fmt.Errorf("unknown zone %s; the zones are %s", jsonread.Quote(name), strings.Join(names, ", "))
}

// drainsNamed finds a drain by its own name too, since its zone may have no node left.
func drainsNamed(name string, view *cluster.View) ([]zone, error) {
	known := zonesOf(view)
	for _, drained := range view.Drains() {
		if string(drained) == name {
			return []zone{drained}, nil
		}
		at := locality.Parse(string(drained))
		if !slices.ContainsFunc(known, func(each knownZone) bool { return each.Locality == at }) {
			known = append(known, knownZone{Locality: at})
		}
	}
	target, err := resolve(name, known)
	if err != nil || !slices.Contains(view.Drains(), target) {
		return nil, err
	}
	return []zone{target}, nil
}

// leavesAZone refuses drains that leave traffic nowhere to go.
func leavesAZone(drains []zone, target zone, known []knownZone) error {
	anyServes := slices.ContainsFunc(known, func(each knownZone) bool { return each.serves })
	for _, each := range known {
		if !covers(drains, each.Locality) && (each.serves || !anyServes) {
			return nil
		}
	}
	return fmt.Errorf("refusing to drain %s: it is the last zone that has ready pods and is not drained", target)
}

func covers(zones []zone, at locality.Locality) bool {
	return slices.ContainsFunc(zones, func(each zone) bool { return each.Matches(at) })
}
