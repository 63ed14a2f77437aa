package health

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	factory = promauto.With(metrics.Registry)

	shiftRatio = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "zonewarden_health_shift_ratio",
		Help: "The part of a sick zone's share that has been moved to other zones.",
	}, []string{"namespace", "name", "zone", "cause"})
	podsNotServing = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "zonewarden_health_pods_not_serving",
		Help: "Ready pods that fail, or that their callers have ejected.",
	}, []string{"namespace", "name"})
	reportingRatio = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "zonewarden_health_reporting_ratio",
		Help: "The part of a service's Ready pods for which Prometheus has recent data.",
	}, []string{"namespace", "name"})
	queryErrors = factory.NewCounter(prometheus.CounterOpts{
		Name: "zonewarden_health_query_errors_total",
		Help: "Readings of health that Prometheus did not give.",
	})
	writeErrors = factory.NewCounter(prometheus.CounterOpts{
		Name: "zonewarden_health_write_errors_total",
		Help: "Writes of a rule's health that failed.",
	})
)

func (w *watch) setMetrics() {
	podsNotServing.WithLabelValues(w.rule.Namespace, w.rule.Name).Set(float64(w.tracker.PodsNotServing()))
	reportingRatio.WithLabelValues(w.rule.Namespace, w.rule.Name).Set(w.reporting)
	var labels []string
	if shift := w.tracker.State().Shift; shift != nil {
		labels = []string{w.rule.Namespace, w.rule.Name, shift.Zone.String(), string(shift.Cause)}
		shiftRatio.WithLabelValues(labels...).Set(float64(100-shift.Percent) / 100)
	}
	if !slices.Equal(labels, w.shiftLabels) {
		shiftRatio.DeleteLabelValues(w.shiftLabels...)
		w.shiftLabels = labels
	}
}

func (w *watch) forgetMetrics() {
	podsNotServing.DeleteLabelValues(w.rule.Namespace, w.rule.Name)
	reportingRatio.DeleteLabelValues(w.rule.Namespace, w.rule.Name)
	shiftRatio.DeleteLabelValues(w.shiftLabels...)
}
