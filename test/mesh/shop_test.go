package mesh

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/mesh/telemetry"
)

var shopZones = [3]string{"eu-west-1/eu-west-1a", "eu-west-1/eu-west-1b", "eu-west-1/eu-west-1c"}

func overShopZones(counts [3]int) controlplane.Layout {
	return controlplane.Layout{shopZones[0]: counts[0], shopZones[1]: counts[1], shopZones[2]: counts[2]}
}

// shopServices are those of the made-up shop that the manual shows.
var shopServices = []struct {
	namespace, name, version string
	pods                     [3]int
	// megabytes is what the callers in each zone exchange with it in a second.
	megabytes [3]float64
	tcp       bool
}{
	{"shop", "web", "", [3]int{2, 2, 2}, [3]float64{9, 9, 9}, false},
	{"shop", "images", "", [3]int{2, 2, 2}, [3]float64{21, 19, 20}, false},
	{"shop", "catalog", "", [3]int{3, 3, 3}, [3]float64{26, 11, 6}, false},
	{"shop", "cart", "", [3]int{2, 2, 2}, [3]float64{3, 3, 3}, false},
	{"shop", "search", "", [3]int{1, 3, 3}, [3]float64{2, 2, 2}, false},
	{"shop", "reviews", "v1", [3]int{1, 1, 1}, [3]float64{2, 2, 2}, false},
	{"shop", "reviews", "v2", [3]int{1, 0, 0}, [3]float64{0.2, 0.2, 0.2}, false},
	{"shop", "coupons", "", [3]int{}, [3]float64{}, false},
	{"payments", "checkout", "", [3]int{1, 1, 1}, [3]float64{4, 4, 4}, false},
	{"payments", "fraud", "", [3]int{0, 0, 3}, [3]float64{2, 2, 2}, false},
	{"data", "redis", "", [3]int{1, 1, 1}, [3]float64{7, 7, 7}, true},
	{"data", "kafka", "", [3]int{1, 1, 1}, [3]float64{3, 3, 3}, true},
}

const shopObjects = `
apiVersion: v1
kind: Service
metadata: {name: kafka, namespace: data}
spec: {clusterIP: None, selector: {app: kafka}, ports: [{name: http, port: 8080}]}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: search, namespace: shop}
spec: {host: search, trafficPolicy: {outlierDetection: {maxEjectionPercent: 100}}}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: reviews, namespace: shop}
spec: {host: reviews, subsets: [{name: v1, labels: {version: v1}}, {name: v2, labels: {version: v2}}]}
`

// startShop runs the shop's cluster, and a Prometheus that scrapes its steady, made-up traffic.
func startShop(t *testing.T) (*mesh, *telemetry.Stack) {
	t.Helper()
	m := startCluster(t, controlplane.Options{}, overShopZones([3]int{1, 1, 1}))
	stack, err := telemetry.Start(m.Dir)
	must(t, err)
	t.Cleanup(stack.Stop)
	for _, name := range []string{"shop", "payments", "data"} {
		must(t, m.AddNamespace(t.Context(), name, nil))
	}
	m.apply(t, shopObjects)
	var flows []telemetry.Flow
	for _, s := range shopServices {
		must(t, m.SetWorkload(t.Context(), controlplane.Workload{Namespace: s.namespace, Name: s.name, Version: s.version, Pods: overShopZones(s.pods)}))
		metrics := map[string]float64{"istio_request_bytes_sum": 1e5, "istio_response_bytes_sum": 9e5, "istio_requests_total": 50}
		if s.tcp {
			metrics = map[string]float64{"istio_tcp_sent_bytes_total": 7e5, "istio_tcp_received_bytes_total": 3e5}
		}
		for zone, megabytes := range s.megabytes {
			series := model.LabelSet{
				"reporter": "source", "destination_version": model.LabelValue(s.version), "source_workload_namespace": "shop",
				"destination_service": model.LabelValue(s.name + "." + s.namespace + ".svc.cluster.local"),
				"namespace":           "shop", "pod": model.LabelValue(fmt.Sprintf("web-%s-0", strings.ReplaceAll(shopZones[zone], "/", "-"))),
			}
			for metric, perMegabyte := range metrics {
				flows = append(flows, telemetry.Flow{Metric: metric, Labels: series, PerSecond: megabytes * perMegabyte})
			}
		}
	}
	stack.Set("shop", flows...)
	return m, stack
}
