package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	"github.com/zonewarden/zonewarden/controllers/generator"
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

// release pauses the balancer and takes all that it wrote out of the cluster. It calls done for
// each rule that it changes or deletes, and goes on past those that it cannot.
func release(ctx context.Context, config *rest.Config, client kubernetes.Interface, done func(*rule)) error {
	if err := setReleased(ctx, client, `"true"`); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("pausing the balancer: %w", err)
	}
	for attempt := 1; ; attempt++ {
		rules, err := live.Rules(ctx, config)
		if err != nil {
			return err
		}
		marked := slices.DeleteFunc(rules, func(r *rule) bool {
			return r.Annotations.Weights == "" && r.Annotations.Health == "" && !cluster.Generated(r)
		})
		failures := releaseAll(ctx, client, marked, done)
		switch {
		case attempt > 1 && len(marked) == len(failures):
			return summarize(failures)
		case attempt == maxAttempts:
			return errors.Join(summarize(failures), errors.New("weights keep coming back; stop the balancer and try again"))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(quiet):
		}
	}
}

// releaseAll releases each of the rules, and returns the failures that another attempt would not mend.
func releaseAll(ctx context.Context, client kubernetes.Interface, rules []*rule, done func(*rule)) []error {
	errs := make([]error, len(rules))
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), workers, len(rules), func(i int) {
		errs[i] = releaseOne(ctx, client, rules[i])
	})
	var failures []error
	for i, err := range errs {
		if err == nil {
			done(rules[i])
		} else if !balancer.IsSuperseded(err) {
			failures = append(failures, fmt.Errorf("DestinationRule %v: %w", cluster.KeyOf(rules[i]), err))
		}
	}
	return failures
}

func releaseOne(ctx context.Context, client kubernetes.Interface, rule *rule) error {
	if cluster.Generated(rule) {
		return generator.Delete(ctx, client, rule)
	}
	if rule.MarkErr != nil {
		return fmt.Errorf("its annotation %s is %w", keys.Weights, rule.MarkErr)
	}
	_, err := balancer.Store(ctx, client, rule, nil)
	return err
}

// summarize replaces the failures that only say that our webhooks are down with what to do about it.
func summarize(failures []error) error {
	others := slices.DeleteFunc(slices.Clone(failures), func(err error) bool {
		return strings.Contains(err.Error(), `.destinationrules.zonewarden.io": failed to call webhook`)
	})
	if down := len(failures) - len(others); down > 0 {
		others = append(others, fmt.Errorf("no Zonewarden pod answers, so the API server refused to change %d of the "+
			"rules. Remove the webhooks, and run this again:\n"+
			"kubectl delete validatingwebhookconfiguration,mutatingwebhookconfiguration zonewarden", down))
	}
	return errors.Join(others...)
}
