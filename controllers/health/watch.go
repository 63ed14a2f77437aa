package health

import (
	"slices"
	"strings"
	"time"

	"github.com/zonewarden/zonewarden/balancer/health"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// maxUnreported bounds the Events kept for a rule that cannot be written.
const maxUnreported = 8

// watch follows one balanced rule.
type watch struct {
	host       string
	rule       *destinationrule.Rule
	tracker    *health.Tracker
	unreported []health.Event
	// reporting is the share of the Ready pods for which Prometheus has data.
	reporting float64
	// shiftLabels are those of the rule's series of shiftRatio, if it has one.
	shiftLabels []string
}

// observe takes nil signals if Prometheus has failed.
func (w *watch) observe(view *cluster.View, signals *prometheus.Signals, now time.Time) {
	service := view.Service(w.host, w.rule.Namespace)
	if service == nil {
		return
	}
	if signals == nil {
		signals = &prometheus.Signals{}
	}
	options, _ := w.rule.Options()
	options.Drain = slices.Concat(options.Drain, view.Drains())
	reading := health.Reading{
		Pods:     readPods(service, signals),
		Weighted: slices.ContainsFunc(w.rule.Spec.Policies(), hasWeights),
		Drained:  slices.ContainsFunc(service.Localities(), options.Drains),
		MaxRate:  options.MaxRatePerEndpoint,
	}
	for _, caller := range signals.Callers {
		reading.Callers = append(reading.Callers, health.Caller(*caller))
	}
	w.reporting = reportedShare(reading.Pods)
	w.unreported = append(w.unreported, w.tracker.Observe(&reading, now)...)
	w.unreported = w.unreported[max(0, len(w.unreported)-maxUnreported):]
}

func readPods(service *cluster.Service, signals *prometheus.Signals) []health.Pod {
	var pods []health.Pod
	// The pods of a group have the same labels and locality.
	for i, group := range service.Endpoints(0, nil) {
		for _, endpoint := range group.Pods {
			if !endpoint.Ready {
				continue
			}
			pod := health.Pod{Name: endpoint.Name, Locality: group.Locality, Cohort: i}
			if found := signals.Pods[cluster.Key{Namespace: service.Namespace, Name: pod.Name}]; found != nil {
				pod.Reported = true
				pod.Requests, pod.Errors, pod.Millis = found.Requests, found.Errors, found.Millis
			}
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b health.Pod) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(pods, func(a, b health.Pod) bool { return a.Name == b.Name })
}

func reportedShare(pods []health.Pod) float64 {
	reported := 0
	for i := range pods {
		if pods[i].Reported {
			reported++
		}
	}
	return float64(reported) / float64(max(1, len(pods)))
}

func hasWeights(policy locality.Policy) bool {
	setting := policy.Setting()
	return setting != nil && len(setting.Distribute) > 0
}
