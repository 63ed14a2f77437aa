package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HangWebhook points one entry of a MutatingWebhookConfiguration at a Service that takes connections and never
// answers, as the pods of a lost zone do. It can be used once for a cluster.
func (c *Cluster) HangWebhook(ctx context.Context, configuration, webhook string) (restore func() error, err error) {
	silent := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "silent"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 443}}},
	}
	c.RouteService(silent.Namespace, silent.Name, func(context.Context, *corev1.Service, corev1.ServicePort) (net.Conn, error) {
		near, far := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, far) }()
		return near, nil
	})
	point := func(service string) error {
		_, err := c.Kubectl(ctx, "patch", "mutatingwebhookconfiguration", configuration, "--patch",
			fmt.Sprintf(`{"webhooks": [{"name": %q, "clientConfig": {"service": %s}}]}`, webhook, service))
		return err
	}
	before, err := c.Kubectl(ctx, "get", "mutatingwebhookconfiguration", configuration, "--output",
		fmt.Sprintf(`jsonpath={.webhooks[?(@.name==%q)].clientConfig.service}`, webhook))
	if err := errors.Join(err, c.Client.Create(ctx, silent)); err != nil {
		return nil, err
	}
	return func() error { return point(before.Stdout) }, point(`{"namespace": "default", "name": "silent", "port": 443}`)
}
