package balancer

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// report is what has been said about a rule, so that each thing is said once.
type report struct {
	obstacle obstacle
	source   demand.Source
	failure  string
	subsets  map[string]outcome
}

func (t *tracker) event(rule *destinationrule.Rule, kind, reason, message string) {
	t.Events.Event(&corev1.ObjectReference{
		APIVersion: cluster.DestinationRules.Resource().GroupVersion().String(), Kind: string(cluster.DestinationRules),
		Namespace: rule.Namespace, Name: rule.Name, UID: types.UID(rule.UID),
	}, kind, reason, message)
}

func (t *tracker) reportObstacle(rule *destinationrule.Rule, found obstacle) {
	if found == t.reported.obstacle {
		return
	}
	forgetMetrics(cluster.KeyOf(rule))
	if t.reported = (report{obstacle: found}); found.reason != "" {
		blockedRules.WithLabelValues(rule.Namespace, rule.Name, found.reason).Set(1)
		t.event(rule, corev1.EventTypeWarning, found.reason, "Not balanced: "+found.message)
	}
}

var sourceNames = map[demand.Source]string{
	demand.FromPrometheus: "request rates in Prometheus",
	demand.FromCallers:    "the ready pods that match the callers annotation",
	demand.FromCPU:        "the zones' allocatable CPU",
}

func (t *tracker) reportSource(rule *destinationrule.Rule, source, best demand.Source) {
	demandSource.WithLabelValues(rule.Namespace, rule.Name, string(source)).Set(1)
	before := t.reported.source
	if source == before {
		return
	}
	t.reported.source = source
	demandSource.DeleteLabelValues(rule.Namespace, rule.Name, string(before))
	if source != best {
		t.event(rule, corev1.EventTypeWarning, "DemandFallback", "Demand comes from "+sourceNames[source]+", as there is no usable answer from "+sourceNames[best]+".")
	} else if before != "" {
		t.event(rule, corev1.EventTypeNormal, "DemandRestored", "Demand comes from "+sourceNames[source]+".")
	}
}

func (t *tracker) reportFigures(rule *destinationrule.Rule, steps []scopeStep) {
	subsets := map[string]outcome{}
	for _, s := range steps {
		if worst, seen := subsets[s.scope.Subset]; seen && s.hasEndpoints {
			subsets[s.scope.Subset] = outcome{local: min(worst.local, s.live.local), hottest: max(worst.hottest, s.live.hottest)}
		} else if s.hasEndpoints {
			subsets[s.scope.Subset] = outcome{local: s.live.local, hottest: s.live.hottest}
		}
	}
	for subset := range t.reported.subsets {
		if _, kept := subsets[subset]; !kept {
			localRatio.DeleteLabelValues(rule.Namespace, rule.Name, subset)
			hottestLoad.DeleteLabelValues(rule.Namespace, rule.Name, subset)
		}
	}
	for subset, worst := range subsets {
		localRatio.WithLabelValues(rule.Namespace, rule.Name, subset).Set(worst.local)
		hottestLoad.WithLabelValues(rule.Namespace, rule.Name, subset).Set(worst.hottest)
	}
	t.reported.subsets = subsets
}

var causeWords = map[cause]string{
	causeNew:   "The rule is new or has changed",
	causeLoss:  "A zone lost endpoints",
	causeCap:   "A zone was over its limit",
	causeGain:  "More traffic can stay local",
	causeEmpty: "No endpoint is ready",
}

func (t *tracker) reportWrite(ctx context.Context, rule *destinationrule.Rule, why cause, steps []scopeStep) {
	t.reported.failure = ""
	writesTotal.WithLabelValues(string(why)).Inc()
	reason, message := "Released", "Removed all that the balancer had written."
	if len(steps) > 0 {
		reason, message = "Balanced", causeWords[why]+". "+describe(steps)+" Demand comes from "+sourceNames[t.reported.source]+"."
	}
	t.event(rule, corev1.EventTypeNormal, reason, message)
	log.FromContext(ctx).Info(message, "rule", cluster.KeyOf(rule).String())
}

// describe words the scope that caused the write, or else the first.
func describe(steps []scopeStep) string {
	told := steps[0]
	for _, s := range steps {
		if s.cause != noCause && told.cause == noCause {
			told = s
		}
	}
	var words strings.Builder
	if len(told.next.rows) == 0 {
		words.WriteString("Left it to Istio's failover")
	} else {
		words.WriteString("Wrote weights")
	}
	if told.scope.Subset != "" || told.scope.Port != 0 {
		words.WriteString(" for " + told.scope.String())
	}
	if told.hasEndpoints {
		fmt.Fprintf(&words, ": %.1f%% of traffic stays local, and the hottest pod gets %.2f times the mean", 100*told.next.local, told.next.hottest)
	}
	return words.String() + "."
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
