package main

import (
	"context"
	"errors"
	"net"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/install"
)

// mirror makes the API server call another server, for one namespace, just as the chart makes it call Zonewarden:
// with the same conditions, and through a Service. Mutators run in the order of their names, so one whose name sorts
// before ours gets the very review that we do.
func (r *reviewRig) mirror(ctx context.Context, name, namespace, address string) error {
	var validating admissionregistrationv1.ValidatingWebhookConfiguration
	var mutating admissionregistrationv1.MutatingWebhookConfiguration
	ours := client.ObjectKey{Name: install.Name}
	if err := errors.Join(r.Client.Get(ctx, ours, &validating), r.Client.Get(ctx, ours, &mutating)); err != nil {
		return err
	}
	redirect := func(config *admissionregistrationv1.WebhookClientConfig, selector *metav1.LabelSelector) {
		config.CABundle, config.Service.Namespace, config.Service.Name, config.Service.Port = r.certificate.pem, peerNamespace, name, new(int32(443))
		selector.MatchLabels = map[string]string{corev1.LabelMetadataName: namespace}
		selector.MatchExpressions = slices.DeleteFunc(selector.MatchExpressions, func(term metav1.LabelSelectorRequirement) bool {
			return term.Key == corev1.LabelMetadataName
		})
	}
	for i := range validating.Webhooks {
		redirect(&validating.Webhooks[i].ClientConfig, validating.Webhooks[i].NamespaceSelector)
	}
	for i := range mutating.Webhooks {
		redirect(&mutating.Webhooks[i].ClientConfig, mutating.Webhooks[i].NamespaceSelector)
		// A call that fails must not pass for a quick one.
		mutating.Webhooks[i].FailurePolicy = new(admissionregistrationv1.Fail)
		// A second call would bring the object as Zonewarden has patched it.
		mutating.Webhooks[i].ReinvocationPolicy = new(admissionregistrationv1.NeverReinvocationPolicy)
	}
	validating.ObjectMeta, mutating.ObjectMeta = metav1.ObjectMeta{Name: name}, metav1.ObjectMeta{Name: name}
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: peerNamespace, Name: name},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 443}}},
	}
	r.RouteService(peerNamespace, name, func(ctx context.Context, _ *corev1.Service, _ corev1.ServicePort) (net.Conn, error) {
		return (&net.Dialer{}).DialContext(ctx, "tcp", address)
	})
	return errors.Join(r.Client.Create(ctx, service), r.Client.Create(ctx, &validating), r.Client.Create(ctx, &mutating))
}
