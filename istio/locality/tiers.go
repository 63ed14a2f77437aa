package locality

import (
	"slices"
	"strings"
)

// rank orders endpoints for one caller: Envoy uses a higher rank only as the lower ones fail.
func (r *Routing) rank(caller proxy, endpoints *Endpoints) int {
	setting := &r.Setting
	switch r.Mode {
	case Failover:
		rank := labelRank(setting.Priority, caller, endpoints) * distances
		if len(setting.Priority) == 0 || len(setting.Failover) > 0 {
			rank += distance(setting.Failover, caller.Locality, endpoints.Locality)
		}
		return rank
	case ZoneAware:
		// Envoy itself picks among the zones of the region.
		return labelRank(setting.Priority, caller, endpoints)*distances +
			max(sameRegion, distance(setting.Failover, caller.Locality, endpoints.Locality))
	default:
		return 0
	}
}

const (
	sameSubzone = iota
	sameZone
	sameRegion
	failoverRegion
	otherRegion
	distances
)

func distance(failover []RegionFailover, from, to Locality) int {
	switch {
	case from == to:
		return sameSubzone
	case from.WholeZone() == to.WholeZone():
		return sameZone
	case from.Region == to.Region:
		return sameRegion
	}
	entry := slices.IndexFunc(failover, func(f RegionFailover) bool { return f.From == from.Region })
	if entry >= 0 && failover[entry].To == to.Region {
		return failoverRegion
	}
	return otherRegion
}

// labelRank counts the failoverPriority keys from the first mismatch on. A leading network key
// is special: its mismatch demotes the endpoint, and the other keys still count.
func labelRank(priority []string, caller proxy, endpoints *Endpoints) int {
	demotion := 0
	for i, entry := range priority {
		key, _, _ := strings.Cut(entry, "=")
		wanted, fixed := fixedValue(priority, key)
		if !fixed && key == HostnameLabel {
			wanted = caller.node
		} else if !fixed {
			wanted = labelValue(key, caller.Locality, caller.Labels)
		}
		switch {
		case wanted == endpoints.Label(key):
		case i == 0 && entry == NetworkLabel:
			demotion = len(priority)
		default:
			return demotion + len(priority) - i
		}
	}
	return demotion
}

// fixedValue returns the value of the last "key=value" entry, which holds for every mention of the key.
func fixedValue(priority []string, key string) (string, bool) {
	for _, entry := range slices.Backward(priority) {
		name, value, fixed := strings.Cut(entry, "=")
		if fixed && name == key && !strings.Contains(value, "=") {
			return value, true
		}
	}
	return "", false
}

// labelValue looks a key up as istiod does, which adds the locality to a workload's labels.
func labelValue(key string, at Locality, labels map[string]string) string {
	switch {
	case key == RegionLabel && at.Region != "":
		return at.Region
	case key == ZoneLabel && at.Zone != "":
		return at.Zone
	case key == SubzoneLabel && at.Subzone != "":
		return at.Subzone
	default:
		return labels[key]
	}
}
