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
	"github.com/prometheus/common/model"
	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

var (
	alertSelector = regexp.MustCompile(`(zonewarden|apiserver)_\w+(\{[^}]*\})?`)
	histogramPart = regexp.MustCompile(`_(bucket|count|sum)$`)
	legendLabel   = regexp.MustCompile(`\{\{(\w+)\}\}`)
	metricRow     = regexp.MustCompile("(?m)^\\| `(zonewarden_\\w+)` \\|([^|]*)\\|")
	// The API server has these since the outage in the step before.
	failedCallSeries = regexp.MustCompile(`(?m)^(apiserver_admission_webhook_(?:rejection|fail_open)_count\{.*\}) `)
)

// needPrometheus lists the metrics that this site cannot have. TestHealth in test/mesh compares their labels with the manual.
var needPrometheus = []string{"zonewarden_health_shift_ratio", "zonewarden_health_pods_not_serving", "zonewarden_health_reporting_ratio"}

func testMonitoring(t *testing.T, s *site) {
	s.exerciseMetrics(t)
	documented := map[string][]string{}
	for _, row := range metricRow.FindAllStringSubmatch(readRepoFile(t, "docs", "metrics.md"), -1) {
		documented[row[1]] = slices.Sorted(strings.FieldsSeq(strings.NewReplacer("`", "", ",", "").Replace(row[2])))
	}
	queries := monitoringQueries(t)
	eventually(t, func(ctx context.Context) error {
		var series []string
		exported := map[string][]string{}
		for _, name := range needPrometheus {
			exported[name] = documented[name]
			series = append(series, name+"{"+strings.Join(documented[name], `="x", `)+`="x"}`)
		}
		for _, replica := range s.release.Replicas() {
			samples, err := replica.Metrics(ctx)
			if err != nil {
				return err
			}
			for _, name := range []model.LabelValue{"go_goroutines", "process_resident_memory_bytes"} {
				if !slices.ContainsFunc(samples, func(sample *model.Sample) bool { return sample.Metric[model.MetricNameLabel] == name }) {
					return fmt.Errorf("a replica has no %s", name)
				}
			}
			for _, sample := range samples {
				if name := string(sample.Metric[model.MetricNameLabel]); strings.HasPrefix(name, "zonewarden_") {
					exported[histogramPart.ReplaceAllString(name, "")] = labelNames(sample.Metric)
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
		return allReturnData(t, queries, slices.Compact(series))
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

	// A zone that has no node moves no traffic.
	s.kubectl(t, "annotate", "mutatingwebhookconfiguration", "zonewarden", "zonewarden.io/drain=eu/unused")
	t.Cleanup(func() {
		_, _ = s.Kubectl(context.Background(), "annotate", "mutatingwebhookconfiguration", "zonewarden", "zonewarden.io/drain-")
	})
	s.kubectl(t, "annotate", "--namespace", namespace, "destinationrule", "web", "zonewarden.io/drain=eu/a")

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
