// Package serve puts together what `zonewarden serve` runs.
package serve

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/zonewarden/zonewarden/certs"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/policies"
	"github.com/zonewarden/zonewarden/webhook"
)

// Options are serve's flags.
type Options struct {
	Config config.Config
	// API is nil when there is no cluster.
	API                                  *rest.Config
	CertDir                              string
	WebhookAddr, MetricsAddr, HealthAddr string
}

// server is a manager with the parts that its runnables share.
type server struct {
	manager.Manager
	Options
	view     *cluster.View
	webhooks *webhook.Webhooks
	// ready holds every condition for taking reviews.
	ready []func() error
}

// Run serves until the context ends, and then for the configured drain.
func Run(ctx context.Context, options Options) error {
	certificates, err := options.certificates()
	if err != nil {
		return err
	}
	s := &server{Options: options, view: options.Config.NewView(), ready: []func() error{certificates.Ready}}
	s.webhooks = &webhook.Webhooks{
		Evaluator: policies.NewEvaluator(options.Config.Config, s.view),
		View:      s.view,
		Namespace: func(context.Context, string) cluster.Namespace { return cluster.Namespace{} },
		Self:      func() string { return "" },
	}
	mux := http.NewServeMux()
	if s.Manager, err = options.newManager(certificates, mux); err != nil {
		return err
	}
	if options.API != nil {
		if err := s.joinCluster(ctx); err != nil {
			return err
		}
	}
	// Register would add metrics that look their labels up for each review. Ours are bound once.
	for path, handler := range s.webhooks.Handlers() {
		mux.Handle(path, handler)
	}
	err = errors.Join(
		s.Add(certificates),
		s.AddHealthzCheck("ping", healthz.Ping),
		s.AddReadyzCheck("admission", s.readiness(ctx)),
	)
	if err != nil {
		return err
	}
	return s.Start(s.afterDrain(ctx))
}

func (o *Options) certificates() (certs.Source, error) {
	switch {
	case o.API == nil && o.CertDir == "":
		return nil, errors.New("--offline needs --cert-dir, as there is no cluster to keep a CA in")
	case o.API == nil:
		return certs.FromDirectory(o.CertDir)
	case o.CertDir != "":
		return certs.PublishedDirectory(o.API, o.CertDir)
	default:
		settings := o.Config.Server
		return certs.SelfManaged(o.API, certs.Options{
			Namespace:    settings.Namespace,
			CALifetime:   settings.Certificate.CALifetime.Value(),
			LeafLifetime: settings.Certificate.LeafLifetime.Value(),
		})
	}
}

func (o *Options) newManager(certificates certs.Source, mux *http.ServeMux) (manager.Manager, error) {
	host, portText, err := net.SplitHostPort(o.WebhookAddr)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || port == 0 {
		return nil, fmt.Errorf("--webhook-addr %q must be [HOST]:PORT", o.WebhookAddr)
	}
	configureTLS := func(c *tls.Config) {
		// HTTP/2 costs more for each review, and has a history of denial-of-service flaws.
		c.NextProtos = []string{"http/1.1"}
		c.MinVersion = tls.VersionTLS12
		c.GetCertificate = certificates.GetCertificate
	}
	// The manager connects to nothing until its cache or client is used, and we use neither.
	return manager.New(&rest.Config{}, manager.Options{
		Metrics:                metricsserver.Options{BindAddress: o.MetricsAddr},
		HealthProbeBindAddress: o.HealthAddr,
		WebhookServer: ctrlwebhook.NewServer(ctrlwebhook.Options{
			Host: host, Port: int(port), WebhookMux: mux, TLSOpts: []func(*tls.Config){configureTLS},
		}),
	})
}

// readiness logs each new reason for not being ready, which controller-runtime withholds.
func (s *server) readiness(ctx context.Context) healthz.Checker {
	// Asking for the server is also what makes the manager run it.
	listening := s.GetWebhookServer().StartedChecker()
	var logged atomic.Value
	return func(request *http.Request) error {
		if ctx.Err() != nil {
			return errors.New("shutting down")
		}
		for _, check := range s.ready {
			if err := check(); err != nil {
				if logged.Swap(err.Error()) != err.Error() {
					log.FromContext(ctx).Info("Not ready", "reason", err.Error())
				}
				return err
			}
		}
		return listening(request)
	}
}

// afterDrain returns a context that ends the drain time after ctx does. A Service goes on
// sending requests to a pod for a moment after it is told to stop.
func (s *server) afterDrain(ctx context.Context) context.Context {
	drained, stop := context.WithCancel(context.WithoutCancel(ctx))
	drain := s.Config.Server.Drain.Value()
	if s.API == nil {
		drain = 0
	}
	context.AfterFunc(ctx, func() {
		log.FromContext(ctx).Info("Draining", "for", drain.String())
		s.webhooks.Drain()
		time.AfterFunc(drain, stop)
	})
	return drained
}
