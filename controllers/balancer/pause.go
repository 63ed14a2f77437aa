package balancer

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/zonewarden/zonewarden/internal/keys"
)

// A running balancer would write its weights again, so a release first pauses it. The pause is
// an annotation on the MutatingWebhookConfiguration, and so ends with an uninstall.

// watchRelease follows the pause until the context ends, and reports whether it could start to.
// A deleted configuration changes nothing: during an uninstall it goes before the pods do.
func (c *Controller) watchRelease(ctx context.Context, changed func()) bool {
	record := func(object any) {
		config, ok := object.(*admissionv1.MutatingWebhookConfiguration)
		if !ok {
			return
		}
		released := config.Annotations[keys.Released] != ""
		if c.released.Swap(released) != released {
			changed()
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(c.Client.AdmissionregistrationV1().RESTClient(),
			"mutatingwebhookconfigurations", "", fields.OneTermEqualSelector("metadata.name", keys.Name)),
		ObjectType: &admissionv1.MutatingWebhookConfiguration{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    record,
			UpdateFunc: func(_, object any) { record(object) },
		},
	})
	go informer.RunWithContext(ctx)
	return cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
}
