package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/controllers/balancer"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

type rule = destinationrule.Rule

func setReleased(ctx context.Context, client kubernetes.Interface, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, keys.Released, value)
	_, err := client.AdmissionregistrationV1().MutatingWebhookConfigurations().
		Patch(ctx, keys.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: keys.Name})
	return err
}

const (
	// quiet is how long a paused balancer may take to finish the writes that it had begun.
	quiet       = time.Second
	maxAttempts = 10
	workers     = 8
)

// release pauses the balancer and takes all that it wrote out of every rule. It calls done for
// each rule that it changes, and goes on past those that it cannot.
func release(ctx context.Context, config *rest.Config, client kubernetes.Interface, done func(cluster.Key)) error {
	if err := setReleased(ctx, client, `"true"`); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("pausing the balancer: %w", err)
	}
	for attempt := 1; ; attempt++ {
		rules, err := live.Rules(ctx, config)
		if err != nil {
			return err
		}
		marked := slices.DeleteFunc(rules, func(r *rule) bool { return r.Annotations.Weights == "" })
		failures := releaseAll(ctx, client, marked, done)
		switch {
		case attempt > 1 && len(marked) == len(failures):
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

// releaseAll releases each of the rules, and returns the failures that another attempt would not mend.
func releaseAll(ctx context.Context, client kubernetes.Interface, rules []*rule, done func(cluster.Key)) []error {
	errs := make([]error, len(rules))
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), workers, len(rules), func(i int) {
		errs[i] = rules[i].MarkErr
		if errs[i] == nil {
			_, errs[i] = balancer.Store(ctx, client, rules[i], nil)
		}
	})
	var failures []error
	for i, err := range errs {
		if err == nil {
			done(cluster.KeyOf(rules[i]))
		} else if !balancer.IsSuperseded(err) {
			failures = append(failures, fmt.Errorf("DestinationRule %v: %w", cluster.KeyOf(rules[i]), err))
		}
	}
	return failures
}
