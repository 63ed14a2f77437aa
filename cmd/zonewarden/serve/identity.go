package serve

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// identity learns the name under which the API server knows us, by which the mutating webhook
// tells the balancer's writes from forgeries.
type identity struct {
	client   kubernetes.Interface
	username atomic.Value
}

func (i *identity) Start(ctx context.Context) error {
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		reviews := i.client.AuthenticationV1().SelfSubjectReviews()
		review, err := reviews.Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		if err != nil {
			log.FromContext(ctx).Error(err, "Could not learn our own user name; will retry")
			return false, nil
		}
		i.username.Store(review.Status.UserInfo.Username)
		return true, nil
	})
	return nil
}

func (i *identity) name() string {
	name, _ := i.username.Load().(string)
	return name
}

func (i *identity) ready() error {
	if i.name() == "" {
		return errors.New("our own user name is not known yet")
	}
	return nil
}
