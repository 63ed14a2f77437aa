package live

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
)

const (
	// askEvery is how soon a new remote cluster is noticed.
	askEvery = 10 * time.Second
	// searchCallsEvery is longer because that query reads every series of requests.
	searchCallsEvery = time.Minute
	// askTimeout bounds each source. It is what an unreachable one adds to start-up.
	askTimeout = 2 * time.Second
	// maxIstiodsAsked is small because all of them read the same Secrets.
	maxIstiodsAsked = 3
	maxMetricsBytes = 32 << 20

	clustersMetric = "istiod_managed_clusters"
	remoteMatcher  = `cluster_type="remote"`
)

// ClusterProbe finds out whether the mesh spans clusters. The Secrets that say so hold other clusters' credentials,
// so it asks istiod, which counts them in a metric.
type ClusterProbe struct {
	View *cluster.View
	// Prometheus may be nil. It is asked when no istiod answers.
	Prometheus *prometheus.Client
	// APIServer, if set, is the way to istiod's pods for a program outside the cluster.
	APIServer *rest.Config

	callsSearched time.Time
}

// Ask puts the answer in the view. If nobody answers, the view keeps its last one, and the error says why.
func (p *ClusterProbe) Ask(ctx context.Context) error {
	istiods := p.View.Istiods()
	istiodErr := p.askIstiods(ctx, istiods[:min(len(istiods), maxIstiodsAsked)])
	if len(istiods) > 0 && istiodErr == nil || p.Prometheus == nil {
		return istiodErr
	}
	return errors.Join(istiodErr, p.askPrometheus(ctx))
}

// AskPrometheus is for a command whose view is filled. It does nothing if istiod or the files have answered.
// The command's own queries report a Prometheus that fails.
func AskPrometheus(ctx context.Context, view *cluster.View, client *prometheus.Client) {
	if !view.OtherClustersAnswered() {
		_ = (&ClusterProbe{View: view, Prometheus: client}).askPrometheus(ctx)
	}
}

// Run asks until the context ends: every askEvery, and at once when istiod's pods change. It calls asked after the
// first time.
func (p *ClusterProbe) Run(ctx context.Context, asked func()) {
	var istiods []cluster.Istiod
	var lastAsked time.Time
	failing := false
	_ = wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		ready := p.View.Istiods()
		if time.Since(lastAsked) < askEvery && slices.Equal(ready, istiods) {
			return false, nil
		}
		err := p.Ask(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot ask whether the mesh spans clusters")
		}
		if lastAsked.IsZero() {
			asked()
		}
		istiods, lastAsked, failing = ready, time.Now(), err != nil
		return false, nil
	})
}

// askIstiods takes the first answer.
func (p *ClusterProbe) askIstiods(ctx context.Context, istiods []cluster.Istiod) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	type answer struct {
		remote float64
		err    error
	}
	answers := make(chan answer, len(istiods))
	for _, istiod := range istiods {
		go func() {
			remote, err := p.remoteClusters(ctx, istiod)
			answers <- answer{remote, err}
		}()
	}
	var failures []error
	for range istiods {
		got := <-answers
		if got.err == nil {
			p.record(got.remote)
			return nil
		}
		failures = append(failures, fmt.Errorf("istiod's metrics: %w", got.err))
	}
	return errors.Join(failures...)
}

func (p *ClusterProbe) record(remote float64) {
	if remote > 0 {
		p.View.SetOtherClusters("istiod watches another cluster")
	} else {
		p.View.SetOtherClusters("")
	}
}

func (p *ClusterProbe) remoteClusters(ctx context.Context, istiod cluster.Istiod) (float64, error) {
	metrics, err := p.openMetrics(ctx, istiod)
	if err != nil {
		return 0, err
	}
	defer metrics.Close()
	lines := bufio.NewScanner(io.LimitReader(metrics, maxMetricsBytes))
	for lines.Scan() {
		labels, value, _ := strings.Cut(lines.Text(), "} ")
		if strings.HasPrefix(labels, clustersMetric+"{") && strings.Contains(labels, remoteMatcher) {
			return strconv.ParseFloat(value, 64)
		}
	}
	return 0, cmp.Or(lines.Err(), errors.New("no "+clustersMetric))
}

// podClient uses no proxy from the environment, and goes nowhere but to the pod.
var podClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (p *ClusterProbe) openMetrics(ctx context.Context, istiod cluster.Istiod) (io.ReadCloser, error) {
	if p.APIServer != nil {
		client, err := corev1client.NewForConfig(p.APIServer)
		if err != nil {
			return nil, err
		}
		_, port, _ := net.SplitHostPort(istiod.Metrics)
		return client.Pods(istiod.Pod.Namespace).ProxyGet("http", istiod.Pod.Name, port, "metrics", nil).Stream(ctx)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+istiod.Metrics+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := podClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, errors.New(response.Status)
	}
	return response.Body, nil
}

// askPrometheus looks for istiod's metric, and without it, as under a managed control plane, for calls between
// clusters. That there are none proves nothing: failover may not have happened yet.
func (p *ClusterProbe) askPrometheus(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	remote, found := 0.0, false
	query := "max(" + p.Prometheus.Selector(clustersMetric, remoteMatcher) + ")"
	err := p.Prometheus.Query(ctx, query, func(sample prometheus.Sample) { remote, found = sample.Value, true })
	if err != nil {
		return err
	}
	if found {
		p.record(remote)
		return nil
	}
	if time.Since(p.callsSearched) < searchCallsEvery {
		return nil
	}
	p.callsSearched = time.Now()
	named := []string{`source_cluster!~"|unknown"`, `destination_cluster!~"|unknown"`}
	query = "group by (source_cluster, destination_cluster) (" +
		p.Prometheus.Selector("istio_requests_total", named...) + ")"
	err = p.Prometheus.Query(ctx, query, func(sample prometheus.Sample) {
		found = found || sample.Label("source_cluster") != sample.Label("destination_cluster")
	})
	if err == nil && found {
		p.View.SetOtherClusters("Prometheus shows calls between clusters")
	}
	return err
}
