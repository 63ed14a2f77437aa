// Package leader runs work on one replica at a time. controller-runtime's own election ends the
// process when it loses the lease, which would take admission down with it.
package leader

import (
	"context"
	"crypto/rand"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/zonewarden/zonewarden/internal/keys"
)

var leading = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
	Name: "zonewarden_leader",
	Help: "1 on the replica that runs the balancer and the audit.",
})

// A candidate looks every 1 to 2.2 retry periods, and needs one look to see the last renewal
// and one to see it expire. So it takes over within 10 + 2 x 3.3 s of a leader's death.
const (
	leaseDuration = 10 * time.Second
	renewDeadline = 7 * time.Second
	retryPeriod   = 1500 * time.Millisecond
)

// Work runs until its context ends. leads reports whether the lease is still good.
type Work func(ctx context.Context, leads func() bool)

// Campaign stands for election again and again until the context ends, and runs the work during
// each term. It gives the lease up at the end, so that another replica need not wait.
func Campaign(ctx context.Context, leases coordinationv1.LeasesGetter, namespace string, work ...Work) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	identity := host + "_" + rand.Text()
	for ctx.Err() == nil {
		terms := make(chan context.Context, 1)
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Lock: &resourcelock.LeaseLock{
				LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: keys.Name},
				Client:     leases,
				LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
			},
			LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(term context.Context) { terms <- term },
				OnStoppedLeading: func() {},
			},
		})
		if err != nil {
			return err
		}
		var running sync.WaitGroup
		running.Go(func() { elector.Run(ctx) })
		select {
		case term := <-terms:
			leading.Set(1)
			for _, job := range work {
				running.Go(func() { job(term, func() bool { return elector.IsLeader() && elector.Check(0) == nil }) })
			}
		case <-ctx.Done():
		}
		running.Wait()
		leading.Set(0)
	}
	return nil
}
