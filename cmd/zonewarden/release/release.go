package release

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/controllers/balancer"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

func setReleased(ctx context.Context, client kubernetes.Interface, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, keys.Released, value)
	_, err := client.AdmissionregistrationV1().MutatingWebhookConfigurations().Patch(ctx, keys.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: keys.Name})
	return err
}

// Resume ends the pause that Release began.
func Resume(ctx context.Context, config *rest.Config) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	return setReleased(ctx, client, "null")
}

const (
	// quiet is how long a paused balancer may take to finish the writes that it had begun.
	quiet       = time.Second
	maxAttempts = 10
	workers     = 8
)

// Release pauses the balancer and takes all that it wrote out of every rule. It calls done for
// each rule that it changes, and goes on past those that it cannot.
func Release(ctx context.Context, config *rest.Config, done func(cluster.Key)) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	if err := setReleased(ctx, client, `"true"`); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("pausing the balancer: %w", err)
	}
	for attempt := 1; ; attempt++ {
		rules, err := live.Rules(ctx, config)
		if err != nil {
			return err
		}
		marked, failures := releaseAll(ctx, client, rules, done)
		switch {
		case attempt > 1 && marked == len(failures):
			return errors.Join(failures...)
		case attempt == maxAttempts:
			return errors.Join(append(failures, errors.New("weights keep coming back; stop the balancer and try again"))...)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(quiet):
		}
	}
}

func releaseAll(ctx context.Context, client kubernetes.Interface, rules []*destinationrule.Rule, done func(cluster.Key)) (marked int, failures []error) {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(workers)
	for _, rule := range rules {
		if rule.Annotations.Weights == "" {
			continue
		}
		marked++
		group.Go(func() error {
			err := rule.MarkErr
			if err == nil {
				_, err = balancer.Store(ctx, client, rule, nil)
			}
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				done(cluster.KeyOf(rule))
			} else if !balancer.IsSuperseded(err) {
				failures = append(failures, fmt.Errorf("DestinationRule %v: %w", cluster.KeyOf(rule), err))
			}
			return nil
		})
	}
	_ = group.Wait() // Failures are gathered above.
	return marked, failures
}
