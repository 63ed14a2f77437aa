package fleet

import (
	"fmt"

	"google.golang.org/protobuf/types/known/wrapperspb"
	networking "istio.io/api/networking/v1alpha3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zonewarden/zonewarden/internal/keys"
)

// Routing is the kind of rule that a service has.
type Routing int

const (
	// Weighted has a sound, hand-written distribute.
	Weighted Routing = iota
	// Failover has outlier detection and no weights.
	Failover
	// Balanced leaves the weights to the balancer.
	Balanced
	// Pinned keeps the first zone's callers there, which single-destination warns of.
	Pinned
	// ShortWeights has a row that totals 90, which weight-sum denies.
	ShortWeights
)

// RuleResource is where the API server keeps rules.
var RuleResource = schema.GroupVersionResource{Group: "networking.istio.io", Version: "v1", Resource: "destinationrules"}

// Rule is a DestinationRule.
type Rule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              *networking.DestinationRule `json:"spec"`
}

type row = networking.LocalityLoadBalancerSetting_Distribute

// Rule gives each subset weights of its own, unless the routing has none. A fault is in the top policy only.
func (s Service) Rule() *Rule {
	rule := &Rule{
		TypeMeta: metav1.TypeMeta{APIVersion: RuleResource.GroupVersion().String(), Kind: "DestinationRule"}, ObjectMeta: s.meta(),
		Spec: &networking.DestinationRule{Host: s.Host(), TrafficPolicy: s.Routing.policy()},
	}
	if s.Routing == Balanced {
		rule.Labels = map[string]string{keys.Balance: "enabled"}
	}
	if s.Callers != "" {
		rule.Annotations = map[string]string{keys.Callers: s.Callers}
	}
	for i := range s.Subsets {
		subset := &networking.Subset{Name: version(i), Labels: map[string]string{"version": version(i)}}
		if len(rule.Rows()) > 0 {
			subset.TrafficPolicy = Weighted.policy()
		}
		rule.Spec.Subsets = append(rule.Spec.Subsets, subset)
	}
	return rule
}

func (r Routing) policy() *networking.TrafficPolicy {
	ejection := &networking.OutlierDetection{Consecutive_5XxErrors: wrapperspb.UInt32(5), MaxEjectionPercent: 100}
	if r == Balanced {
		return &networking.TrafficPolicy{OutlierDetection: ejection}
	}
	setting := &networking.LocalityLoadBalancerSetting{Enabled: wrapperspb.Bool(true)}
	policy := &networking.TrafficPolicy{LoadBalancer: &networking.LoadBalancerSettings{LocalityLbSetting: setting}}
	if r == Failover {
		policy.OutlierDetection = ejection
		return policy
	}
	setting.Distribute = mostlyLocal(Zones[:])
	switch first := setting.Distribute[0]; r {
	case Pinned:
		first.To = map[string]uint32{first.From: 100}
	case ShortWeights:
		first.To[first.From] -= 10
	default:
	}
	return policy
}

// mostlyLocal has a row for each zone, which keeps 80 and gives 10 to each of the next two.
func mostlyLocal(zones []string) []*row {
	pattern := func(i int) string { return Region + "/" + zones[i%len(zones)] + "/*" }
	rows := make([]*row, len(zones))
	for i := range rows {
		rows[i] = &row{From: pattern(i), To: map[string]uint32{pattern(i): 80, pattern(i + 1): 10, pattern(i + 2): 10}}
	}
	return rows
}

func (r *Rule) setting() *networking.LocalityLoadBalancerSetting {
	return r.Spec.GetTrafficPolicy().GetLoadBalancer().GetLocalityLbSetting()
}

// Rows returns the top policy's distribute.
func (r *Rule) Rows() []*row {
	return r.setting().GetDistribute()
}

// SetRows gives a Weighted rule a row for each of many made-up zones.
func (r *Rule) SetRows(count int) {
	zones := make([]string, count)
	for i := range zones {
		zones[i] = fmt.Sprint("zone-", i)
	}
	r.setting().Distribute = mostlyLocal(zones)
}

// SendsTo tells whether any of Rows names a zone as a destination.
func (r *Rule) SendsTo(zone int) bool {
	for _, row := range r.Rows() {
		if row.GetTo()[Locality(zone)+"/*"] > 0 {
			return true
		}
	}
	return false
}
