package balancer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/balancer/pacing"
	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// report is what has been said about a rule, so that each thing is said once.
type report struct {
	blocked planner.Blocked
	source  demand.Source
	failure string
	drained []string
	// undrained names a subset or port that a drain cannot move.
	undrained string
	subsets   map[string]planner.Outcome
}

func (t *tracker) event(rule *destinationrule.Rule, kind, reason, message string) {
	t.Events.Event(&corev1.ObjectReference{
		APIVersion: cluster.DestinationRules.Resource().GroupVersion().String(),
		Kind:       string(cluster.DestinationRules),
		Namespace:  rule.Namespace,
		Name:       rule.Name,
		UID:        types.UID(rule.UID),
	}, kind, reason, message)
}

func (t *tracker) reportBlocked(rule *destinationrule.Rule, blocked *planner.Blocked) {
	current := ptr.Deref(blocked, planner.Blocked{})
	if current == t.reported.blocked {
		return
	}
	t.forgetMetrics(cluster.KeyOf(rule))
	t.reported = report{blocked: current}
	if blocked != nil {
		t.totals.set(cluster.KeyOf(rule), figures{blocked: blocked.Reason})
		blockedRules.WithLabelValues(rule.Namespace, rule.Name, string(blocked.Reason)).Set(1)
		t.event(rule, corev1.EventTypeWarning, string(blocked.Reason), "Not balanced: "+blocked.Message)
	}
}

func (t *tracker) reportSource(rule *destinationrule.Rule, source, wanted demand.Source) {
	demandSource.WithLabelValues(rule.Namespace, rule.Name, string(source), string(source.Basis())).Set(1)
	before := t.reported.source
	if source == before {
		return
	}
	t.reported.source = source
	demandSource.DeleteLabelValues(rule.Namespace, rule.Name, string(before), string(before.Basis()))
	if source != wanted {
		t.event(rule, corev1.EventTypeWarning, "DemandFallback",
			"Demand comes from "+source.Description()+", as there is no usable answer from "+wanted.Description()+".")
	} else if before != "" {
		t.event(rule, corev1.EventTypeNormal, "DemandRestored", "Demand comes from "+source.Description()+".")
	}
}

func (t *tracker) reportFigures(rule *destinationrule.Rule, scopes []pacedScope) {
	subsets := map[string]planner.Outcome{}
	for _, scope := range scopes {
		if scope.Capacity() == 0 {
			continue
		}
		worst := scope.Live
		if other, seen := subsets[scope.Subset]; seen {
			worst.Local = min(worst.Local, other.Local)
			worst.Hottest = max(worst.Hottest, other.Hottest)
		}
		subsets[scope.Subset] = worst
		localRatio.WithLabelValues(rule.Namespace, rule.Name, scope.Subset).Set(worst.Local)
		hottestLoad.WithLabelValues(rule.Namespace, rule.Name, scope.Subset).Set(worst.Hottest)
	}
	for subset := range t.reported.subsets {
		if _, kept := subsets[subset]; !kept {
			localRatio.DeleteLabelValues(rule.Namespace, rule.Name, subset)
			hottestLoad.DeleteLabelValues(rule.Namespace, rule.Name, subset)
		}
	}
	t.reported.subsets = subsets
	t.totals.set(cluster.KeyOf(rule), figuresOf(scopes, t.reported.source))
}

// figuresOf goes by the first scope that has endpoints, which is the whole service unless locality is off there.
func figuresOf(scopes []pacedScope, source demand.Source) figures {
	total := figures{basis: source.Basis()}
	for _, scope := range scopes {
		total.hottest = max(total.hottest, scope.Live.Hottest)
		if total.weight > 0 || scope.Capacity() == 0 {
			continue
		}
		total.local, total.weight = scope.Live.Local, float64(scope.Capacity())
		if total.basis == demand.Measured {
			total.weight = scope.Demand()
		}
	}
	return total
}

func (t *tracker) reportDrains(rule *destinationrule.Rule, plan planner.Result) {
	drained := plan.Drained()
	if !slices.Equal(drained, t.reported.drained) {
		drainedZones.DeletePartialMatch(prometheus.Labels{"namespace": rule.Namespace, "name": rule.Name})
		for _, zone := range drained {
			drainedZones.WithLabelValues(rule.Namespace, rule.Name, zone).Set(1)
		}
	}
	undrained := ""
	if i := slices.IndexFunc(plan.Scopes, (*planner.Scope).CannotDrain); i >= 0 {
		undrained = cmp.Or(scopeName(plan.Scopes[i]), "the service")
	}
	if undrained != "" && undrained != t.reported.undrained {
		t.event(rule, corev1.EventTypeWarning, "DrainIgnored",
			"All endpoints of "+undrained+" are in drained zones, so its traffic still goes there.")
	}
	t.reported.drained, t.reported.undrained = drained, undrained
}

// scopeName is "" for the rule's default.
func scopeName(scope *planner.Scope) string {
	if scope.Scope == (locality.Scope{}) {
		return ""
	}
	return scope.String()
}

var causeWords = map[pacing.Cause]string{
	pacing.NewRule:       "The rule is new or has changed",
	pacing.EndpointsLost: "A zone lost endpoints",
	pacing.CapBroken:     "A zone was over its limit",
	pacing.Gain:          "More traffic can stay local",
	pacing.Standby:       "The zones and regions to fail over to have changed",
	pacing.Drain:         "A drain began or ended",
	pacing.Health:        "The health of a pod or zone changed",
	pacing.NoEndpoints:   "No endpoint is ready",
}

func (t *tracker) reportWrite(ctx context.Context, rule *destinationrule.Rule, update update) {
	t.reported.failure = ""
	writesTotal.WithLabelValues(string(update.cause)).Inc()
	reason, message := "Released", "Removed all that the balancer had written."
	if len(update.scopes) > 0 {
		reason = "Balanced"
		message = fmt.Sprintf("%s. %s. Demand comes from %s.",
			causeWords[update.cause], describe(update.scopes), t.reported.source.Description())
	}
	if len(update.scopes) > 0 && len(t.reported.drained) > 0 {
		message += " Drained: " + strings.Join(t.reported.drained, ", ") + "."
		if update.cause == pacing.Drain {
			reason = "Drained"
		}
	}
	service := t.View.Service(t.host, t.View.Balance(rule).Namespace)
	if len(update.scopes) > 0 && service != nil && service.AmbientWithoutWaypoint() {
		message += " The service has no waypoint, so this holds only for sidecars and gateways: ztunnel ignores the rule."
	}
	t.event(rule, corev1.EventTypeNormal, reason, message)
	log.FromContext(ctx).Info("Updated a rule",
		"rule", cluster.KeyOf(rule).String(), "cause", update.cause, "detail", message)
}

// describe words the scope that caused the write, or else the first.
func describe(scopes []pacedScope) string {
	cause := slices.IndexFunc(scopes, func(scope pacedScope) bool { return scope.State == pacing.Due })
	scope := scopes[max(0, cause)]
	words := "Wrote weights"
	if len(scope.Next.Rows) == 0 {
		words = "Left it to Istio's failover"
	}
	if name := scopeName(scope.Scope); name != "" {
		words += " for " + name
	}
	if scope.Capacity() > 0 {
		words += fmt.Sprintf(": %.1f%% of traffic stays local, and the hottest pod gets %.2f times the mean",
			100*scope.Next.Local, scope.Next.Hottest)
	}
	return words
}

func (t *tracker) reportFailure(rule *destinationrule.Rule, err error) {
	if IsSuperseded(err) {
		return
	}
	writeErrors.Inc()
	if message := err.Error(); message != t.reported.failure {
		t.reported.failure = message
		t.event(rule, corev1.EventTypeWarning, "WriteFailed", "Could not write the rule: "+jsonread.Quote(message))
	}
}
