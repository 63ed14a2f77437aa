package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// rotationHold is how long a new CA is published before it is served from. It covers the API servers' watch delay,
	// and a clock that is behind the CA's start, which cert-manager does not backdate.
	rotationHold = 30 * time.Second
	// startupHold is short because the CA is nearly always an old one, and the readiness probe adds its own delay.
	startupHold = time.Second
	// A step reads only memory and local files unless something has changed.
	settledInterval = time.Second
	pendingInterval = 200 * time.Millisecond
	requestTimeout  = 5 * time.Second
)

var (
	errStarting    = errors.New("the serving certificate is not loaded yet")
	errPropagating = errors.New("waiting for the CA bundle to reach the API servers")
)

// issuer is where certificates come from.
type issuer interface {
	run(context.Context) error
	// latest returns the same pointer until the certificate changes.
	latest(now time.Time) (*identity, error)
}

// clients stands for whoever must trust the certificate.
type clients interface {
	run(context.Context) error
	// changes signals that publish may have work to do.
	changes() <-chan struct{}
	// absent reports that there is known to be nobody to wait for.
	absent() bool
	publish(ctx context.Context, anchors []*x509.Certificate, now time.Time) error
	accept(id *identity, now time.Time) error
}

// noClients is for a server with no cluster.
type noClients struct{}

func (noClients) run(context.Context) error                                     { return nil }
func (noClients) changes() <-chan struct{}                                      { return nil }
func (noClients) absent() bool                                                  { return true }
func (noClients) publish(context.Context, []*x509.Certificate, time.Time) error { return nil }
func (noClients) accept(*identity, time.Time) error                             { return nil }

// rotator decides when the issuer's latest certificate becomes the one that is served.
type rotator struct {
	issuer  issuer
	clients clients

	serving atomic.Pointer[identity]
	// problem is why the last step could not serve the latest certificate or publish its CA.
	problem atomic.Pointer[error]

	// Only step uses these.
	pending *identity
	due     time.Time // when pending may be served; zero until the clients accept it
}

func newRotator(from issuer, to clients) *rotator {
	r := &rotator{issuer: from, clients: to}
	r.problem.Store(&errStarting)
	return r
}

func (*rotator) NeedLeaderElection() bool { return false }

func (r *rotator) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if serving := r.serving.Load(); serving != nil {
		return serving.certificate, nil
	}
	return nil, r.Ready()
}

// Ready ignores later trouble with the bundle: it hits every replica at once, so leaving the Service cures nothing.
func (r *rotator) Ready() error {
	problem := *r.problem.Load() // before serving, which step stores first
	serving := r.serving.Load()
	if serving == nil {
		return problem
	}
	if time.Now().After(serving.expiry()) {
		return fmt.Errorf("the serving certificate expired at %s", serving.expiry().Format(time.RFC3339))
	}
	return nil
}

func (r *rotator) Start(ctx context.Context) error {
	group, ctx := errgroup.WithContext(log.IntoContext(ctx, log.FromContext(ctx).WithName("certs")))
	group.Go(func() error { return r.issuer.run(ctx) })
	group.Go(func() error { return r.clients.run(ctx) })
	for ctx.Err() == nil {
		r.step(ctx, time.Now())
		interval := settledInterval
		if r.serving.Load() == nil || r.pending != nil {
			interval = pendingInterval
		}
		select {
		case <-ctx.Done():
		case <-r.clients.changes():
		case <-time.After(interval):
		}
	}
	return group.Wait()
}

func (r *rotator) step(ctx context.Context, now time.Time) {
	issueErr := r.takeLatest(now)
	holdErr := r.promote(ctx, now)
	problem := errors.Join(issueErr, r.clients.publish(ctx, r.anchorsInUse(), now), holdErr)
	if previous := *r.problem.Swap(&problem); problem != nil && fmt.Sprint(previous) != problem.Error() {
		log.FromContext(ctx).Info("Certificate is not settled", "reason", problem.Error())
	}
}

func (r *rotator) takeLatest(now time.Time) error {
	latest, err := r.issuer.latest(now)
	if err != nil || latest == r.serving.Load() {
		return err
	}
	if r.pending == nil || !r.pending.sameAnchors(latest) {
		r.due = time.Time{}
	}
	r.pending = latest
	return nil
}

// promote serves the pending certificate, or says what it waits for.
func (r *rotator) promote(ctx context.Context, now time.Time) error {
	if r.pending == nil {
		return nil
	}
	if err := r.clients.accept(r.pending, now); err != nil {
		r.due = time.Time{}
		return err
	}
	if due := now.Add(r.hold(now)); r.due.IsZero() || !due.After(now) {
		r.due = due
	}
	if now.Before(r.due) {
		return errPropagating
	}
	r.serving.Store(r.pending)
	recordExpiry(r.pending)
	log.FromContext(ctx).Info("Serving a new certificate", "expires", r.pending.expiry())
	r.pending = nil
	return nil
}

// hold is how long to wait once the clients accept the pending certificate.
func (r *rotator) hold(now time.Time) time.Duration {
	serving := r.serving.Load()
	switch {
	case r.clients.absent():
		return 0
	case serving == nil:
		return startupHold
	case serving.sameAnchors(r.pending), r.clients.accept(serving, now) != nil:
		return 0
	default:
		// The old certificate cannot be renewed, so the wait has to end well before it does.
		return min(rotationHold, serving.expiry().Sub(now)/4)
	}
}

func (r *rotator) anchorsInUse() []*x509.Certificate {
	var anchors []*x509.Certificate
	for _, id := range []*identity{r.serving.Load(), r.pending} {
		if id != nil {
			anchors = slices.Concat(anchors, id.anchors)
		}
	}
	return anchors
}
