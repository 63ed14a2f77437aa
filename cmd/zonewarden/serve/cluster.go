package serve

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/controllers/audit"
	"github.com/zonewarden/zonewarden/controllers/balancer"
	"github.com/zonewarden/zonewarden/controllers/generator"
	"github.com/zonewarden/zonewarden/controllers/health"
	"github.com/zonewarden/zonewarden/controllers/leader"
	"github.com/zonewarden/zonewarden/controllers/placement"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/policies/spread"
)

// joinCluster adds all that needs an API server. untilSignal ends when the drain begins.
func (s *server) joinCluster(untilSignal context.Context) error {
	transport, err := rest.HTTPClientFor(s.API)
	if err != nil {
		return err
	}
	client, err := kubernetes.NewForConfigAndClient(s.API, transport)
	if err != nil {
		return err
	}
	watcher, err := live.NewWatcher(s.API, transport, s.view)
	if err != nil {
		return err
	}
	if settings := s.Config.Balancer.Prometheus; settings.URL != "" {
		watcher.Probe.Prometheus, err = prometheus.NewClient(settings)
		if err != nil {
			return err
		}
	}
	self := &identity{client: client}
	s.webhooks.Namespace, s.webhooks.Self = live.NewNamespaces(s.view, client.CoreV1().Namespaces()).Labels, self.name
	s.ready = append(s.ready, watcher.Ready, self.ready)

	broadcaster := record.NewBroadcaster()
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: client.CoreV1().Events("")})
	controller := &balancer.Controller{
		Config: s.Config.Balancer, Policies: &s.Config.Config, View: s.view, Client: client,
		Events: broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: keys.Name}),
	}
	if settings := s.Config.Balancer; settings.Enabled && settings.Prometheus.URL != "" {
		if controller.Prometheus, err = demand.NewPrometheus(settings.Prometheus, s.view); err != nil {
			return err
		}
		if err := s.Add(controller.Prometheus); err != nil {
			return err
		}
	}
	rules := &generator.Controller{
		Planner: &planner.Planner{View: s.view, Config: s.Config.Balancer, Policies: &s.Config.Config},
		Client:  client, Events: controller.Events,
	}
	// A source of its own gives these Events their own allowance in the spam filter.
	healthEvents := broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: keys.Name + "-health"})
	healthWatch, err := health.New(*rules.Planner, client, healthEvents)
	if err != nil {
		return err
	}
	work := []leader.Work{controller.Run, rules.Run, healthWatch.Run}
	if s.Config.Spread.Placement {
		work = append(work, s.placePods(client.CoreV1(), controller.Events, controller.Prometheus))
	}
	if s.Config.Audit.Enabled {
		auditor := &audit.Auditor{
			Evaluator: s.webhooks.Evaluator, View: s.view, API: s.API,
			Events: client.CoreV1(), Interval: s.Config.Audit.Interval.Value(),
		}
		work = append(work, auditor.Run)
	}
	campaign := manager.RunnableFunc(func(ctx context.Context) error {
		// The lease goes to another replica while this one drains.
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		context.AfterFunc(untilSignal, stop)
		// A replica that cannot see the cluster must not keep the lease from one that can.
		synced := func(context.Context) (bool, error) { return watcher.Ready() == nil && self.ready() == nil, nil }
		_ = wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, synced)
		return leader.Campaign(ctx, client.CoordinationV1(), s.Config.Server.Namespace, work...)
	})
	return errors.Join(s.Add(watcher), s.Add(self), s.Add(campaign))
}

// placePods turns the pod webhook on, and returns the leader's part. rates may be nil.
func (s *server) placePods(
	api typedcorev1.CoreV1Interface, events record.EventRecorder, rates *demand.Prometheus,
) leader.Work {
	placer := &spread.Placer{View: s.view, Policy: s.webhooks.Evaluator.Spread, Unbound: placement.Unbound(api)}
	if rates != nil {
		placer.Rates = rates.Rates
		rates.MoreHosts = placer.DemandHosts
	}
	s.webhooks.Placer = placer
	return (&placement.Controller{Placer: placer, Pods: api, Events: events}).Run
}
