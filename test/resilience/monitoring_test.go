package resilience_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/model"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	_ "github.com/zonewarden/zonewarden/cmd/zonewarden/serve" // It registers the metrics.
	"github.com/zonewarden/zonewarden/test/controlplane"
)

var (
	alertSelector   = regexp.MustCompile(`(zonewarden|apiserver)_\w+(\{[^}]*\})?`)
	histogramPart   = regexp.MustCompile(`_(bucket|count|sum)$`)
	legendLabel     = regexp.MustCompile(`\{\{(\w+)\}\}`)
	metricRow       = regexp.MustCompile("(?m)^\\| `(zonewarden_\\w+)` \\|([^|]*)\\|")
	alertName       = regexp.MustCompile(`Zonewarden[A-Z]\w+`)
	describedMetric = regexp.MustCompile(`fqName: "(zonewarden_\w+)".*variableLabels: \{(.*?)\}`)
	runtimeMetrics  = []string{"go_goroutines", "process_resident_memory_bytes"}
	// The API server has these since the outage in the step before.
	failedCallSeries = regexp.MustCompile(`(?m)^(apiserver_admission_webhook_(?:rejection|fail_open)_count\{.*\}) `)
)

// documentedMetrics returns each metric's sorted labels.
func documentedMetrics(t *testing.T) map[string][]string {
	documented := map[string][]string{}
	for _, row := range metricRow.FindAllStringSubmatch(readRepoFile(t, "docs", "metrics.md"), -1) {
		documented[row[1]] = splitLabels(row[2])
	}
	return documented
}

func splitLabels(text string) []string {
	return slices.Sorted(strings.FieldsSeq(strings.NewReplacer("`", "", ",", " ").Replace(text)))
}

// The registry also knows the metrics that have no series until something has happened.
func TestTheManualListsEveryMetricAndAlert(t *testing.T) {
	descriptions := make(chan *prometheus.Desc, 1000)
	metrics.Registry.(prometheus.Collector).Describe(descriptions)
	close(descriptions)
	registered := map[string][]string{}
	for description := range descriptions {
		if match := describedMetric.FindStringSubmatch(description.String()); match != nil {
			registered[match[1]] = splitLabels(match[2])
		}
	}
	if diff := cmp.Diff(documentedMetrics(t), registered); diff != "" {
		t.Errorf("the manual's metrics (-) differ from the server's (+):\n%s", diff)
	}
	alertsIn := func(path ...string) []string {
		return slices.Sorted(slices.Values(alertName.FindAllString(readRepoFile(t, path...), -1)))
	}
	if diff := cmp.Diff(alertsIn("docs", "metrics.md"), alertsIn("charts", "zonewarden", "files", "alerts.yaml")); diff != "" {
		t.Errorf("the manual's alerts (-) differ from the chart's (+):\n%s", diff)
	}
}

// onlyAfterAnEvent matches the metrics that have no series on this site, which has no Prometheus, drain or placement.
var onlyAfterAnEvent = regexp.MustCompile(`^zonewarden_(health_(shift|pods|reporting)|placement_|\w+_drained$)`)

func supposeEvents(documented map[string][]string) (exported map[string][]string, series []string) {
	exported = map[string][]string{}
	for name, labels := range documented {
		if onlyAfterAnEvent.MatchString(name) {
			exported[name] = labels
			series = append(series, name+"{"+strings.Join(labels, `="x", `)+`="x"}`)
		}
	}
	return exported, series
}

func testMonitoring(t *testing.T, s *site) {
	s.exerciseMetrics(t)
	documented := documentedMetrics(t)
	queries := monitoringQueries(t)
	eventually(t, func(ctx context.Context) error {
		exported, series := supposeEvents(documented)
		for _, replica := range s.release.Replicas() {
			samples, err := replica.Metrics(ctx)
			if err != nil {
				return err
			}
			for _, sample := range samples {
				name := string(sample.Metric[model.MetricNameLabel])
				if strings.HasPrefix(name, "zonewarden_") {
					exported[histogramPart.ReplaceAllString(name, "")] = labelNames(sample.Metric)
				}
				if strings.HasPrefix(name, "zonewarden_") || slices.Contains(runtimeMetrics, name) {
					series = append(series, sample.Metric.String())
				}
			}
		}
		if diff := cmp.Diff(documented, exported); diff != "" {
			return errors.New("the manual's metrics (-) differ from the server's (+):\n" + diff)
		}
		for _, match := range failedCallSeries.FindAllStringSubmatch(s.kubectl(t, "get", "--raw=/metrics"), -1) {
			series = append(series, match[1])
		}
		slices.Sort(series)
		return allReturnData(t, slices.Concat(queries, runtimeMetrics), slices.Compact(series))
	})
}

func labelNames(metric model.Metric) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(metric)) {
		if name != model.MetricNameLabel && name != model.BucketLabel {
			names = append(names, string(name))
		}
	}
	return names
}

// exerciseMetrics brings about every series that exists only once something has happened.
func (s *site) exerciseMetrics(t *testing.T) {
	const namespace = "observed"
	must(t, s.AddNamespace(t.Context(), namespace, map[string]string{"zonewarden.io/mode": "warn"}))
	must(t, s.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: "web", Version: "v1", Pods: lopsided}))
	must(t, s.SetWorkload(t.Context(), controlplane.Workload{Namespace: namespace, Name: "hole", Pods: withoutB}))
	for _, manifest := range []string{
		strings.Replace(balancedRule, "host: web", "host: web, subsets: [{name: v1, labels: {version: v1}}]", 1),
		strings.NewReplacer("name: web", "name: blocked", "host: web", `host: "*.example"`).Replace(balancedRule),
		rule("hole", "hole", `{loadBalancer: {localityLbSetting: {distribute: [{from: "*", to: {"eu/b/*": 100}}]}}}`),
	} {
		eventually(t, func(ctx context.Context) error {
			_, err := s.serverSideApply(ctx, namespace, manifest)
			return err
		})
	}

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.awaitOwnCA(t, nil))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: serviceHost}}}
	response, err := client.Post("https://"+s.release.Replicas()[0].Address("webhook")+"/validate-destinationrule", "application/json", strings.NewReader("{"))
	must(t, err)
	must(t, response.Body.Close())
}

// monitoringQueries returns the dashboard's queries, a query for each label in a legend, and the alerts' selectors.
func monitoringQueries(t *testing.T) []string {
	queries := alertSelector.FindAllString(readRepoFile(t, "charts", "zonewarden", "files", "alerts.yaml"), -1)
	variables := strings.NewReplacer("$__rate_interval", "5m", "$namespace", ".*")
	targets := gjson.Get(readRepoFile(t, "charts", "zonewarden", "files", "dashboard.json"), "panels.#.targets|@flatten").Array()
	if len(queries) == 0 || len(targets) == 0 {
		t.Fatalf("found %d selectors in the alerts and %d queries in the dashboard", len(queries), len(targets))
	}
	for _, target := range targets {
		query := variables.Replace(target.Get("expr").Str)
		queries = append(queries, query)
		for _, label := range legendLabel.FindAllStringSubmatch(target.Get("legendFormat").Str, -1) {
			queries = append(queries, fmt.Sprintf("(%s) unless on (%s) vector(1)", query, label[1]))
		}
	}
	return queries
}

// allReturnData runs the queries in Prometheus's own engine, over the given series.
func allReturnData(t *testing.T, queries, series []string) error {
	var inputs, tests []string
	for _, name := range series {
		inputs = append(inputs, fmt.Sprintf(`{series: %q, values: 1+1x5}`, name))
	}
	for _, query := range queries {
		tests = append(tests, fmt.Sprintf(`{expr: %q, eval_time: 5m, exp_samples: [{labels: "{}", value: 1}]}`, "group("+query+")"))
	}
	file := filepath.Join(t.TempDir(), "queries.yaml")
	must(t, os.WriteFile(file, fmt.Appendf(nil, "tests: [{interval: 1m, input_series: [%s], promql_expr_test: [%s]}]",
		strings.Join(inputs, ", "), strings.Join(tests, ", ")), 0o600))
	promtool, err := controlplane.Tool("promtool")
	must(t, err)
	_, err = controlplane.Run(exec.CommandContext(t.Context(), promtool, "test", "rules", file))
	return err
}
