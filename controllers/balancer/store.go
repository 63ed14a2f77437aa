package balancer

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/weights"
)

const (
	// writeTimeout is long enough for other people's webhooks to time out first.
	writeTimeout = 35 * time.Second
	// A write that takes longer than patience is sent again without our own webhook, and so is every
	// write for the next bypassFor.
	patience  = time.Second
	bypassFor = 10 * time.Second
)

// writer updates rules. Our mutating webhook keeps field ownership with the user, but weights must
// not wait for it: its pods may have been in the zone that was lost.
type writer struct {
	client kubernetes.Interface
	// bypassUntil is in Unix nanoseconds.
	bypassUntil atomic.Int64
}

// put fails with a conflict if the rule has changed since it was read, so no one's edit is lost,
// and a write that is sent twice takes effect once.
func (w *writer) put(ctx context.Context, key cluster.Key, object string) (*destinationrule.Rule, error) {
	if time.Now().UnixNano() > w.bypassUntil.Load() {
		brief, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		stored, err := send(brief, updateRequest(w.client, key, object))
		if err == nil || brief.Err() == nil {
			return stored, err
		}
		w.bypassUntil.Store(time.Now().Add(bypassFor).UnixNano())
	}
	// The chart's matchCondition reads this option. It changes nothing else, as the object is the server's own.
	return send(ctx, updateRequest(w.client, key, object).Param("fieldValidation", metav1.FieldValidationIgnore))
}

// Store gives a rule a plan, or takes ours out for a nil one. It fails with a conflict if the rule
// has changed since it was read. It returns the stored rule if the plan was written, even if what
// follows failed.
func Store(
	ctx context.Context, client kubernetes.Interface, rule *destinationrule.Rule, plan weights.Plan,
) (*destinationrule.Rule, error) {
	stored, err := send(ctx, updateRequest(client, cluster.KeyOf(rule), weights.Apply(rule, plan)))
	if err != nil {
		return nil, err
	}
	if object, needed := handedBack(stored, rule); needed {
		if _, err := send(ctx, updateRequest(client, cluster.KeyOf(rule), object)); err != nil {
			return stored, fmt.Errorf("handing field ownership back: %w", err)
		}
	}
	return stored, nil
}

// handedBack returns the object with the field owners from before our writes, if we own any field.
func handedBack(stored, before *destinationrule.Rule) (object string, needed bool) {
	if !weights.OwnedBy(stored, keys.Name) || weights.Owners(before) == "" {
		return "", false
	}
	return weights.WithOwners(stored, weights.OwnersAfterBalancing(stored, before)), true
}

func updateRequest(client kubernetes.Interface, key cluster.Key, object string) *rest.Request {
	resource := cluster.DestinationRules.Resource()
	return client.Discovery().RESTClient().Put().AbsPath("/apis", resource.Group, resource.Version).
		Namespace(key.Namespace).Resource(resource.Resource).Name(key.Name).
		Param("fieldManager", keys.Name).Timeout(writeTimeout).
		SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json").
		Body([]byte(object))
}

func send(ctx context.Context, request *rest.Request) (*destinationrule.Rule, error) {
	result := request.Do(ctx)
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
