package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/policies/spread"
)

var misplacedGauge = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "zonewarden_placement_misplaced_pods",
	Help: "Pods that would have to change zone for a workload to be spread as it should. Absent when there are none.",
}, []string{"namespace", "kind", "workload"})

// announceEvery keeps a lasting skew's Event in view. The API server drops Events after an hour.
const announceEvery = 45 * time.Minute

// skewReport is what has been said about one owner's skew.
type skewReport struct {
	// series is nil while the owner has none.
	series    []string
	announced time.Time
}

func (r *skewReport) update(
	events record.EventRecorder, replicas *cluster.Replicas, ranking *spread.Ranking, now time.Time,
) {
	if ranking.Misplaced == 0 {
		r.clear()
		return
	}
	of := replicas.Workload
	r.series = []string{of.Namespace, of.Kind.Name, of.Name}
	misplacedGauge.WithLabelValues(r.series...).Set(float64(ranking.Misplaced))
	if now.Sub(r.announced) < announceEvery {
		return
	}
	r.announced = now
	var zones []string
	for _, zone := range slices.Sorted(maps.Keys(ranking.Zones)) {
		zones = append(zones, fmt.Sprintf("%s=%d", zone, ranking.Zones[zone]))
	}
	events.Eventf(workloadOf(replicas), corev1.EventTypeWarning, "ZoneSkew",
		"Pods by zone are %s, so %d of %d should move. Zonewarden evicts nothing: once each zone has room, run `%s`.",
		strings.Join(zones, " "), ranking.Misplaced, len(replicas.Pods), restartCommand(of))
}

func (r *skewReport) clear() {
	if r.series != nil {
		misplacedGauge.DeleteLabelValues(r.series...)
	}
	*r = skewReport{}
}

func restartCommand(of cluster.WorkloadKey) string {
	if of.Kind == workload.Rollout {
		return fmt.Sprintf("kubectl argo rollouts restart %s -n %s", of.Name, of.Namespace)
	}
	return fmt.Sprintf("kubectl rollout restart %s/%s -n %s", strings.ToLower(of.Kind.Name), of.Name, of.Namespace)
}

func workloadOf(replicas *cluster.Replicas) *corev1.ObjectReference {
	of := replicas.Workload
	return &corev1.ObjectReference{
		APIVersion: of.Kind.APIVersion(), Kind: of.Kind.Name,
		Namespace: of.Namespace, Name: of.Name, UID: replicas.WorkloadUID,
	}
}
