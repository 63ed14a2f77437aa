package certs

import (
	"context"
	"crypto/x509"
	"errors"
	"sync"
	"time"

	v1 "k8s.io/api/admissionregistration/v1"
	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	"k8s.io/client-go/rest"
)

// webhookConfigurations is the API server as a client: it trusts what the two configurations tell it to.
type webhookConfigurations struct {
	both    []*configuration
	changed chan struct{}
}

func newWebhookConfigurations(config *rest.Config) (*webhookConfigurations, error) {
	client, err := admissionclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	w := &webhookConfigurations{changed: make(chan struct{}, 1)}
	api := client.RESTClient()
	w.both = []*configuration{
		watchConfiguration(api, "validatingwebhookconfigurations", &v1.ValidatingWebhookConfiguration{}, w.signal),
		watchConfiguration(api, "mutatingwebhookconfigurations", &v1.MutatingWebhookConfiguration{}, w.signal),
	}
	return w, nil
}

func (w *webhookConfigurations) signal() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *webhookConfigurations) changes() <-chan struct{} { return w.changed }

func (w *webhookConfigurations) run(ctx context.Context) error {
	var informers sync.WaitGroup
	for _, c := range w.both {
		informers.Go(func() { c.informer.RunWithContext(ctx) })
	}
	informers.Wait()
	return nil
}

func (w *webhookConfigurations) absent() bool {
	for _, c := range w.both {
		if !c.informer.HasSynced() || len(c.snapshot().webhooks) > 0 {
			return false
		}
	}
	return true
}

func (w *webhookConfigurations) publish(ctx context.Context, anchors []*x509.Certificate, now time.Time) error {
	if len(anchors) == 0 {
		return nil
	}
	var errs []error
	for _, c := range w.both {
		errs = append(errs, c.publish(ctx, anchors, now))
	}
	return errors.Join(errs...)
}

func (w *webhookConfigurations) accept(id *identity, now time.Time) error {
	for _, c := range w.both {
		if err := c.accept(id, now); err != nil {
			return err
		}
	}
	return nil
}
