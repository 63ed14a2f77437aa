package certs

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"time"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	certutil "k8s.io/client-go/util/cert"
)

const fieldManager = "zonewarden-certificates"

// configuration watches one webhook configuration, and writes its caBundles.
type configuration struct {
	client   rest.Interface
	resource string
	store    cache.Store
	informer cache.Controller
	bundles  map[string]*bundle // by webhook name
}

// webhookList is what the two kinds of configuration have in common.
type webhookList struct {
	meta     metav1.ObjectMeta
	webhooks []webhookEntry
}

type webhookEntry struct {
	Name         string                          `json:"name"`
	ClientConfig admissionv1.WebhookClientConfig `json:"clientConfig"`
}

// bundlePatch is a strategic merge patch. Its resourceVersion keeps one replica from dropping what another just added.
type bundlePatch struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Webhooks []webhookEntry    `json:"webhooks"`
}

func watchConfiguration(client rest.Interface, resource string, kind runtime.Object, changed func()) *configuration {
	c := &configuration{client: client, resource: resource, bundles: map[string]*bundle{}}
	c.store, c.informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll,
			fields.OneTermEqualSelector(metav1.ObjectNameField, installName)),
		ObjectType: kind,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { changed() },
			UpdateFunc: func(_, _ any) { changed() },
		},
	})
	return c
}

func (c *configuration) snapshot() webhookList {
	var list webhookList
	for _, object := range c.store.List() {
		switch object := object.(type) {
		case *admissionv1.ValidatingWebhookConfiguration:
			list.meta = object.ObjectMeta
			for _, webhook := range object.Webhooks {
				list.webhooks = append(list.webhooks, webhookEntry{webhook.Name, webhook.ClientConfig})
			}
		case *admissionv1.MutatingWebhookConfiguration:
			list.meta = object.ObjectMeta
			for _, webhook := range object.Webhooks {
				list.webhooks = append(list.webhooks, webhookEntry{webhook.Name, webhook.ClientConfig})
			}
		}
	}
	return list
}

// accept makes the API server's check, so a pod with the wrong certificate stops a rollout instead of admission.
func (c *configuration) accept(id *identity, now time.Time) error {
	if !c.informer.HasSynced() {
		return fmt.Errorf("%s/%s has not been read yet", c.resource, installName)
	}
	for _, webhook := range c.snapshot().webhooks {
		var host string
		if service := webhook.ClientConfig.Service; service != nil {
			host = serviceHost(service.Name, service.Namespace)
		}
		if err := id.verify(parseBundle(webhook.ClientConfig.CABundle), host, now); err != nil {
			return fmt.Errorf("the API server would refuse the certificate for webhook %s: %w", webhook.Name, err)
		}
	}
	return nil
}

func (c *configuration) publish(ctx context.Context, anchors []*x509.Certificate, now time.Time) error {
	list := c.snapshot()
	if injected(list.meta) {
		return nil
	}
	patch := bundlePatch{Metadata: metav1.ObjectMeta{ResourceVersion: list.meta.ResourceVersion}}
	for _, webhook := range list.webhooks {
		if c.bundles[webhook.Name] == nil {
			c.bundles[webhook.Name] = &bundle{}
		}
		revised, changed := c.bundles[webhook.Name].revise(parseBundle(webhook.ClientConfig.CABundle), anchors, now)
		if !changed || len(revised) == 0 {
			continue
		}
		encoded, err := certutil.EncodeCertificates(revised...)
		if err != nil {
			return err
		}
		clientConfig := admissionv1.WebhookClientConfig{CABundle: encoded}
		patch.Webhooks = append(patch.Webhooks, webhookEntry{webhook.Name, clientConfig})
	}
	if len(patch.Webhooks) == 0 {
		return nil
	}
	return c.apply(ctx, patch)
}

func (c *configuration) apply(ctx context.Context, patch bundlePatch) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	err = c.client.Patch(types.StrategicMergePatchType).Resource(c.resource).Name(installName).
		Param("fieldManager", fieldManager).Timeout(requestTimeout).Body(body).Do(ctx).Error()
	// After a conflict or a deletion the watch brings the news, and with it another try.
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return fmt.Errorf("writing the caBundle of %s/%s: %w", c.resource, installName, err)
	}
	return nil
}

// injected reports whether cert-manager's cainjector owns the bundles.
func injected(meta metav1.ObjectMeta) bool {
	return metav1.HasAnnotation(meta, cmapi.WantInjectAnnotation) ||
		metav1.HasAnnotation(meta, cmapi.WantInjectFromSecretAnnotation)
}

func serviceHost(name, namespace string) string {
	return name + "." + namespace + ".svc"
}
