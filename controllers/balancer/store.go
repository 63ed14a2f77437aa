package balancer

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/weights"
)

// writeTimeout is long enough for other people's webhooks to time out first.
const writeTimeout = 35 * time.Second

// Store gives a rule a plan, or takes ours out for a nil one. It fails with a conflict if the
// rule has changed since it was read, so no one's edit is lost. It returns the stored rule if
// the plan was written, even if what follows failed.
func Store(
	ctx context.Context, client kubernetes.Interface, rule *destinationrule.Rule, plan weights.Plan,
) (*destinationrule.Rule, error) {
	stored, err := put(ctx, client, cluster.KeyOf(rule), weights.Apply(rule, plan))
	if err != nil {
		return nil, err
	}
	// The mutating webhook keeps field ownership with the user. Weights must not wait for it,
	// though: its pods may have been in the zone that was lost. Then a second write does that.
	if !weights.OwnedBy(stored, keys.Name) || weights.Owners(rule) == "" {
		return stored, nil
	}
	handedBack := weights.WithOwners(stored, weights.OwnersAfterBalancing(stored, rule))
	if _, err := put(ctx, client, cluster.KeyOf(rule), handedBack); err != nil {
		return stored, fmt.Errorf("handing field ownership back: %w", err)
	}
	return stored, nil
}

func put(
	ctx context.Context, client kubernetes.Interface, key cluster.Key, object string,
) (*destinationrule.Rule, error) {
	resource := cluster.DestinationRules.Resource()
	result := client.Discovery().RESTClient().Put().AbsPath("/apis", resource.Group, resource.Version).
		Namespace(key.Namespace).Resource(resource.Resource).Name(key.Name).
		Param("fieldManager", keys.Name).Timeout(writeTimeout).
		SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json").
		Body([]byte(object)).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	return weights.ReadStripped(string(body))
}

// IsSuperseded reports whether a write failed only because the rule has since changed or gone.
func IsSuperseded(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err)
}
