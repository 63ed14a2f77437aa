package resilience_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

func TestLifecycle(t *testing.T) {
	t.Parallel()
	newSite(t, `{}`).run(t,
		step{"a rolling restart is clean", testRollingRestart},
		step{"an upgrade and a rollback are clean", testUpgradeAndRollback},
		step{"a bad configuration stops only the new pod", testBadConfiguration},
		step{"nothing was hidden by a retry", testNoLoggedFaults},
		step{"moving to the user's Secret and replacing it are clean", testOwnSecret},
		step{"moving to cert-manager and back is clean", testCertManager},
		step{"an uninstall leaves nothing in the way of an install", testUninstall},
	)
}

func testRollingRestart(t *testing.T, s *site) {
	s.addBalancedService(t, "steady")
	before := s.webRule(t, "steady")
	s.cleanly(t, func() {
		for _, old := range s.release.Replicas() {
			replica, err := s.release.AddReplica(t.Context())
			must(t, err)
			must(t, replica.WaitReady(t.Context()))
			s.expectDrain(t, old)
		}
		s.awaitPass(t)
	})
	if after := s.webRule(t, "steady"); after.Raw != before.Raw {
		t.Errorf("a new leader rewrote a settled rule:\n%s\n%s", before, after)
	}
}

// expectDrain stops a replica. A real Service is slower to drop it than ours, so it must answer after it is unready.
func (s *site) expectDrain(t *testing.T, replica *install.Replica) {
	t.Helper()
	ca := s.awaitOwnCA(t, nil)
	must(t, replica.Signal(syscall.SIGTERM))
	eventually(t, func(context.Context) error {
		if replica.Ready() {
			return errors.New("the replica is still ready")
		}
		return nil
	})
	_, err := servedCertificate(t.Context(), replica, ca)
	must(t, err)
	must(t, replica.Wait(t.Context()))
}

func testUpgradeAndRollback(t *testing.T, s *site) {
	inert := func() error {
		_, err := s.serverSideApply(t.Context(), streamNamespace,
			rule("inert", "web", `{loadBalancer: {localityLbSetting: {enabled: true}}}`), client.DryRunAll)
		return err
	}
	before, err := s.bundles(t.Context())
	must(t, err)
	s.cleanly(t, func() {
		must(t, s.release.Upgrade(t.Context(), quickValues+"rules: {locality-inert: warn}"))
		must(t, inert())
		must(t, s.release.Rollback(t.Context()))
		must(t, deniedBy("locality-inert", inert()))
	})
	after, err := s.bundles(t.Context())
	must(t, err)
	if !bytes.Equal(bytes.Join(before, nil), bytes.Join(after, nil)) {
		t.Error("the bundles changed")
	}
}

// The schema cannot compare two values, so this mistake gets as far as the pod.
func testBadConfiguration(t *testing.T, s *site) {
	s.cleanly(t, func() {
		must(t, s.release.HelmWithValues(t.Context(), "upgrade", `server: {certificate: {caLifetime: 1h, leafLifetime: 2h}}`))
		replica, err := s.release.AddReplica(t.Context())
		must(t, err)
		if err := replica.WaitReady(t.Context()); err == nil || !strings.Contains(replica.Logs(), "server.certificate.") {
			t.Errorf("want a failed start that names the key, got %v", err)
		}
		must(t, s.release.Rollback(t.Context()))
	})
}

func testOwnSecret(t *testing.T, s *site) {
	s.cleanly(t, func() {
		ca := s.issueSecret(t, "mine")
		must(t, s.release.Upgrade(t.Context(), quickValues+"tls: {mode: secret, secretName: mine}"))
		s.awaitServingFrom(t, ca)

		replicas := s.release.Replicas()
		s.awaitServingFrom(t, s.issueSecret(t, "mine"))
		expectAllReady(t, replicas)
	})
}

// cert-manager's controllers do not run here. The test writes the Secret, and adds its CA as cainjector would.
func testCertManager(t *testing.T, s *site) {
	module, err := controlplane.ModuleDir(t.Context(), "github.com/cert-manager/cert-manager")
	must(t, err)
	for _, crd := range []string{"cert-manager.io_certificates.yaml", "cert-manager.io_issuers.yaml"} {
		must(t, s.InstallCRDs(t.Context(), filepath.Join(module, "deploy", "crds", crd)))
	}
	s.cleanly(t, func() {
		must(t, s.release.HelmWithValues(t.Context(), "upgrade", quickValues+"tls: {mode: certManager}"))
		ca := s.issueSecret(t, s.kubectl(t, "get", "certificate", "zonewarden", "--namespace", install.Namespace, "--output=jsonpath={.spec.secretName}"))
		s.inject(t, ca)
		must(t, s.release.Sync(t.Context()))
		s.awaitServingFrom(t, ca)

		must(t, s.release.Upgrade(t.Context(), quickValues))
		s.awaitServingFrom(t, s.awaitOwnCA(t, nil))
	})
}

func testUninstall(t *testing.T, s *site) {
	s.addBalancedService(t, "leaving")
	s.setPods(t, "unruled", lopsided)
	must(t, s.AddNamespace(t.Context(), "istio-system", nil))
	s.kubectl(t, "label", "namespace", "unruled", "zonewarden.io/balance=enabled")
	s.kubectl(t, "wait", "--for=create", "--timeout=1m", "destinationrule/zonewarden-web.unruled", "--namespace=istio-system")
	must(t, s.release.Uninstall(t.Context()))
	if left := s.kubectl(t, "get", "destinationrules", "--namespace=istio-system", "--output=name"); left != "" {
		t.Errorf("generated rules are left:\n%s", left)
	}
	if left := s.kubectl(t, "get", "--all-namespaces", "--selector=app.kubernetes.io/name=zonewarden", "--output=name",
		"validatingwebhookconfigurations,mutatingwebhookconfigurations,clusterroles,clusterrolebindings,validatingadmissionpolicies,jobs"); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
	must(t, unweighted(s.webRule(t, "leaving")))
	_, err := s.serverSideApply(t.Context(), "leaving", rule("bad", "other", badPolicy))
	must(t, err)

	must(t, s.release.Install(t.Context(), quickValues))
	s.cleanly(t, func() { s.awaitWeightsFor(t, "leaving", lopsided) })
}

// issueSecret stores a certificate from a new CA, and returns that CA.
func (s *site) issueSecret(t *testing.T, name string) []byte {
	t.Helper()
	chain, key, err := certutil.GenerateSelfSignedCertKey(serviceHost, nil, nil)
	must(t, err)
	leaf, ca := pem.Decode(chain)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: install.Namespace, Name: name}, Type: corev1.SecretTypeTLS}
	_, err = controllerutil.CreateOrUpdate(t.Context(), s.Client, secret, func() error {
		secret.Data = map[string][]byte{"tls.crt": pem.EncodeToMemory(leaf), "tls.key": key, "ca.crt": ca}
		return nil
	})
	must(t, err)
	return ca
}

func (s *site) inject(t *testing.T, ca []byte) {
	t.Helper()
	bundles, err := s.bundles(t.Context())
	must(t, err)
	merged := base64.StdEncoding.EncodeToString(append(bundles[0], ca...))
	for _, kind := range configurationKinds {
		var entries []string
		for name := range strings.FieldsSeq(s.kubectl(t, "get", kind, install.Name, "--output=jsonpath={.webhooks[*].name}")) {
			entries = append(entries, fmt.Sprintf(`{"name": %q, "clientConfig": {"caBundle": %q}}`, name, merged))
		}
		s.kubectl(t, "patch", kind, install.Name, "--field-manager=cert-manager-cainjector", "--patch", `{"webhooks": [`+strings.Join(entries, ",")+`]}`)
	}
}

// awaitPass waits until the leader has made a pass over the rules.
func (s *site) awaitPass(t *testing.T) {
	t.Helper()
	leader, err := s.release.Leader(t.Context())
	must(t, err)
	eventually(t, func(ctx context.Context) error {
		at, err := leader.Metric(ctx, "zonewarden_balancer_last_pass_timestamp_seconds", nil)
		if err == nil && at == 0 {
			return errors.New("the leader has made no pass")
		}
		return err
	})
}
