package destinationrule

import (
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/istio/locality"
)

// MaxItems bounds the subsets, port entries, rows and keys of one rule together, and with them
// the memory that reading it takes.
const MaxItems = 100000

const (
	usualZones = 3
	maxListed  = 1000
	// maxName is four times the longest host. Names are hashed and searched piece by piece.
	maxName = 1024
)

// ReadMesh reads the locality settings of a mesh configuration, which are spelled as in a rule,
// and its defaultTrafficPolicy.
func ReadMesh(mesh gjson.Result) (balancer locality.LoadBalancer, defaults locality.Block, err error) {
	var in reader
	balancer = *in.loadBalancer(mesh)
	in.At(mesh, "defaultTrafficPolicy", func(policy gjson.Result) { defaults = in.trafficPolicy(policy).Block })
	return balancer, defaults, in.Err()
}

// ReadSpec reads a spec that is known to be sound.
func ReadSpec(spec gjson.Result) *locality.Spec {
	var in reader
	return in.spec(spec)
}

func (in *reader) count() {
	in.items++
	if in.items > MaxItems {
		in.Fail("within the limit of " + strconv.Itoa(MaxItems) + " subsets, port entries, rows and keys")
	}
}

func (in *reader) name(text string) string {
	if len(text) > maxName {
		in.Fail("within the limit of " + strconv.Itoa(maxName) + " bytes")
	}
	return text
}

func (in *reader) spec(value gjson.Result) *locality.Spec {
	spec := &locality.Spec{}
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "host":
			spec.Host = in.name(in.String(field))
		case "exportTo":
			spec.ExportTo = in.strings(field)
		case "workloadSelector":
			spec.Selector = in.StringMap(in.Opaque(field).Get("matchLabels"))
			if spec.Selector == nil {
				spec.Selector = map[string]string{}
			}
		case "trafficPolicy":
			spec.Policy = in.trafficPolicy(field)
		case "subsets":
			in.List(field, func(_ int, item gjson.Result) { spec.Subsets = append(spec.Subsets, in.subset(item)) })
		}
	})
	locate(spec.Policy, spec, "", locality.Outside)
	for i, subset := range spec.Subsets {
		locate(subset.Policy, spec, subset.Name, i)
	}
	return spec
}

// locate runs last because a subset's name may follow its policy.
func locate(policy *locality.TrafficPolicy, owner *locality.Spec, subset string, index int) {
	if policy == nil {
		return
	}
	place := func(block *locality.Block, port int) {
		block.Owner = owner
		block.Scope.Subset = subset
		block.Place = locality.Place{Subset: index, Port: port}
	}
	place(&policy.Block, locality.Outside)
	for i := range policy.Ports {
		place(&policy.Ports[i], i)
	}
}

// strings reads exportTo or failoverPriority, which are compared with other rules' and endpoints'.
func (in *reader) strings(value gjson.Result) []string {
	var items []string
	in.List(value, func(index int, item gjson.Result) {
		in.count()
		if index == maxListed {
			in.Fail("within the limit of " + strconv.Itoa(maxListed) + " items")
		}
		items = append(items, in.name(in.String(item)))
	})
	return items
}

func (in *reader) subset(value gjson.Result) (subset locality.Subset) {
	in.count()
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "name":
			subset.Name = in.name(in.String(field))
		case "labels":
			subset.Labels = in.StringMap(field)
		case "trafficPolicy":
			subset.Policy = in.trafficPolicy(field)
		}
	})
	return subset
}

func (in *reader) trafficPolicy(value gjson.Result) *locality.TrafficPolicy {
	policy := &locality.TrafficPolicy{}
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "portLevelSettings":
			in.List(field, func(_ int, item gjson.Result) { policy.Ports = append(policy.Ports, in.portEntry(item)) })
		case "tunnel", "proxyProtocol", "retryBudget":
			policy.AllPortsField = key
		default:
			in.blockField(key, field, &policy.Block)
		}
	})
	return policy
}

func (in *reader) portEntry(value gjson.Result) (entry locality.Block) {
	in.count()
	in.Object(value, func(key string, field gjson.Result) {
		if key == "port" {
			entry.Scope.Port = uint32(max(0, in.Int(in.Opaque(field).Get("number"))))
		} else {
			in.blockField(key, field, &entry)
		}
	})
	return entry
}

func (in *reader) blockField(key string, field gjson.Result, block *locality.Block) {
	switch key {
	case "loadBalancer":
		block.Balancer = in.loadBalancer(field)
	case "outlierDetection":
		block.Outlier = in.outlierDetection(field)
	case "tls":
		block.HasTLS = true
	case "connectionPool":
		block.HasConnectionPool = true
	}
}

func (in *reader) loadBalancer(value gjson.Result) *locality.LoadBalancer {
	balancer := &locality.LoadBalancer{}
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "simple":
			balancer.Passthrough = in.String(field) == "PASSTHROUGH"
		case "consistentHash":
			balancer.ConsistentHash = in.Opaque(field).Exists()
		case "backendUtilization":
			balancer.BackendUtilization = in.Opaque(field).Exists()
		case "warmup", "warmupDurationSecs":
			balancer.Warmup = true
		case "localityLbSetting":
			balancer.Locality = in.setting(field)
		case "zoneAwareLbSetting":
			balancer.ZoneAware = in.setting(field)
		}
	})
	return balancer
}

func (in *reader) setting(value gjson.Result) *locality.Setting {
	setting := &locality.Setting{}
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "enabled":
			setting.Off = !in.Bool(field)
		case "distribute":
			setting.Distribute = make([]locality.Row, 0, usualZones+1)
			in.List(field, func(_ int, item gjson.Result) { setting.Distribute = append(setting.Distribute, in.row(item)) })
		case "failover":
			in.List(field, func(_ int, item gjson.Result) { setting.Failover = append(setting.Failover, in.failover(item)) })
		case "failoverPriority":
			setting.Priority = in.strings(field)
		case "minClusterSize":
			setting.MinClusterSize = new(in.Int(field))
		}
	})
	return setting
}

func (in *reader) row(value gjson.Result) (row locality.Row) {
	in.count()
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "from":
			row.From = locality.Pattern(in.name(in.String(field)))
		case "to":
			row.To = make([]locality.Weight, 0, usualZones)
			in.Object(field, func(to string, percent gjson.Result) {
				in.count()
				row.To = append(row.To, locality.Weight{To: locality.Pattern(in.name(to)), Percent: in.Int(percent)})
			})
		}
	})
	return row
}

func (in *reader) failover(value gjson.Result) (failover locality.RegionFailover) {
	in.count()
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "from":
			failover.From = in.String(field)
		case "to":
			failover.To = in.String(field)
		}
	})
	return failover
}

func (in *reader) outlierDetection(value gjson.Result) *locality.OutlierDetection {
	outlier := &locality.OutlierDetection{}
	// Envoy counts 5xx answers unless told not to, and local failures once they are split off.
	serverErrors := true
	var gatewayErrors, localFailures, failurePercentage bool
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "consecutive5xxErrors":
			serverErrors = in.Int(field) > 0
		case "consecutiveGatewayErrors":
			gatewayErrors = in.Int(field) > 0
		case "splitExternalLocalOriginErrors":
			localFailures = in.Bool(field)
		case "failurePercentageThreshold":
			failurePercentage = in.Int(field) > 0
		case "maxEjectionPercent":
			outlier.MaxEjectionPercent = in.Int(field)
		case "minHealthPercent":
			outlier.MinHealthPercent = in.Int(field)
		}
	})
	outlier.Passive = !serverErrors && !gatewayErrors && !localFailures && !failurePercentage
	return outlier
}
