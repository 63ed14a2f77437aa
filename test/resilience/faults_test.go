package resilience_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

// takeoverLimit is a promise about the lease's settings, which make up nearly all of the wait.
const takeoverLimit = 20 * time.Second

func TestFaults(t *testing.T) {
	t.Parallel()
	newSite(t, quickValues).run(t,
		step{"the other replica follows a zone loss when the leader is killed", testLeaderKilled},
		step{"a leader that was frozen writes nothing old", testLeaderFrozen},
		step{"weights do not wait for an ownership webhook that hangs", testOwnershipHangs},
		step{"bad input gets an answer, within the memory limit", testBadInput},
		step{"losing the lease does not stop admission", testLeaseLost},
		// Comes first, because an API server that is starting forbids everything for a moment.
		step{"nothing was hidden by a retry", testNoLoggedFaults},
		step{"an API server restart is outlived", testAPIServerRestart},
		step{"a stale or unsynced view yields no weights and no denial", testStaleView},
	)
}

func testLeaderKilled(t *testing.T, s *site) {
	s.addBalancedService(t, "killed")
	leader, err := s.release.Leader(t.Context())
	must(t, err)
	leader.Kill()
	killed := time.Now()
	s.setPods(t, "killed", withoutB)
	s.cleanly(t, func() {
		s.awaitWeightsFor(t, "killed", withoutB)
		took := time.Since(killed)
		t.Logf("new weights %.1f s after the kill", took.Seconds())
		if took > takeoverLimit {
			t.Errorf("that is over %s", takeoverLimit)
		}
		must(t, s.release.Sync(t.Context()))
	})
}

func testLeaderFrozen(t *testing.T, s *site) {
	s.addBalancedService(t, "frozen")
	leader, err := s.release.Leader(t.Context())
	must(t, err)
	must(t, leader.Signal(syscall.SIGSTOP))
	// On waking, the old leader's watches replay the first loss before the second.
	s.setPods(t, "frozen", withoutB)
	s.setPods(t, "frozen", withoutC)
	s.awaitWeightsFor(t, "frozen", withoutC)
	s.awaitHandedBack(t, "frozen")
	before := s.webRule(t, "frozen")

	must(t, leader.Signal(syscall.SIGCONT))
	s.awaitMetric(t, "zonewarden_leader", 1)
	must(t, leader.WaitReady(t.Context()))
	s.cleanly(t, func() {})
	if after := s.webRule(t, "frozen"); after.Raw != before.Raw {
		t.Errorf("the rule was rewritten:\n%s\n%s", before, after)
	}
}

func testOwnershipHangs(t *testing.T, s *site) {
	const webhook = "ownership.destinationrules.zonewarden.io"
	s.addBalancedService(t, "hung")
	restore, err := s.HangWebhook(t.Context(), install.Name, webhook)
	must(t, err)
	defer func() { must(t, restore()) }()

	// The API server takes a moment to learn of the change, so go on until the webhook is no longer called.
	calls := func() string {
		metrics := strings.Split(s.kubectl(t, "get", "--raw", "/metrics"), "\n")
		return strings.Join(slices.DeleteFunc(metrics, func(line string) bool {
			return !strings.HasPrefix(line, "apiserver_admission_webhook_request_total") || !strings.Contains(line, webhook)
		}), "\n")
	}
	eventually(t, func(context.Context) error {
		before := calls()
		for _, pods := range []controlplane.Layout{withoutB, withoutC} {
			s.setPods(t, "hung", pods)
			s.awaitWeightsFor(t, "hung", pods)
		}
		if after := calls(); after != before || after == "" {
			return fmt.Errorf("the webhook is still called: %s", after)
		}
		return nil
	})
	s.awaitHandedBack(t, "hung")
}

// awaitHandedBack waits for the write that follows one which passed the ownership webhook by.
func (s *site) awaitHandedBack(t *testing.T, namespace string) {
	t.Helper()
	eventually(t, func(context.Context) error {
		if owners := s.webRule(t, namespace).Get("metadata.managedFields"); owners.Get(`#(manager=="zonewarden")`).Exists() {
			return fmt.Errorf("the balancer still owns fields: %s", owners)
		}
		return nil
	})
}

func testLeaseLost(t *testing.T, s *site) {
	s.addBalancedService(t, "leaderless")
	replicas := s.release.Replicas()
	setLease := func(spec string) {
		s.kubectl(t, "patch", "lease", install.Name, "--namespace", install.Namespace, "--patch", `{"spec": `+spec+`}`)
	}
	s.cleanly(t, func() {
		setLease(`{"holderIdentity": "outsider", "leaseDurationSeconds": 3600}`)
		s.awaitMetric(t, "zonewarden_leader", 0)
		s.setPods(t, "leaderless", withoutB)
		setLease(`{"holderIdentity": "", "leaseDurationSeconds": 1}`)
		s.awaitWeightsFor(t, "leaderless", withoutB)
	})
	expectAllReady(t, replicas)
}

func testAPIServerRestart(t *testing.T, s *site) {
	s.addBalancedService(t, "restarted")
	s.awaitHandedBack(t, "restarted")
	before := s.webRule(t, "restarted")
	replicas := s.release.Replicas()

	s.StopAPIServer()
	s.awaitMetric(t, "zonewarden_leader", 0)
	expectAllReady(t, replicas)
	must(t, s.StartAPIServer(t.Context()))

	s.cleanly(t, func() {
		s.awaitMetric(t, "zonewarden_cluster_view_fresh", 2)
		s.awaitMetric(t, "zonewarden_leader", 1)
		if after := s.webRule(t, "restarted"); after.Raw != before.Raw {
			t.Errorf("the outage changed the rule:\n%s\n%s", before, after)
		}
		s.setPods(t, "restarted", withoutB)
		s.awaitWeightsFor(t, "restarted", withoutB)
	})
	expectAllReady(t, replicas)
}

const dnsEntry = `
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: external}
spec:
  hosts: [external.example]
  resolution: DNS
  ports: [{name: http, number: 80, protocol: HTTP}]
  endpoints: [{address: a.example, locality: eu/a}, {address: b.example, locality: eu/b}]`

// The replicas can still lead and write here. Only what they know is out of date.
func testStaleView(t *testing.T, s *site) {
	const namespace = "stale"
	prioritised := func(ctx context.Context) error {
		_, err := s.serverSideApply(ctx, namespace, rule("external", "external.example",
			`{outlierDetection: {}, loadBalancer: {localityLbSetting: {failoverPriority: [topology.kubernetes.io/zone]}}}`), client.DryRunAll)
		return err
	}
	s.setPods(t, namespace, lopsided)
	must(t, s.AddNamespace(t.Context(), "relabelled", nil))
	entry, err := s.serverSideApply(t.Context(), namespace, dnsEntry)
	must(t, err)
	eventually(t, func(ctx context.Context) error { return deniedBy("dns-failover-priority", prioritised(ctx)) })

	restore := s.breakWatches(t, "endpointslices", "serviceentries", "namespaces")
	s.cleanly(t, func() {
		s.awaitMetric(t, "zonewarden_cluster_view_fresh", 0)
		must(t, s.Client.Delete(t.Context(), entry))
		must(t, prioritised(t.Context()))

		s.kubectl(t, "label", "namespace", "relabelled", "zonewarden.io/mode=warn")
		eventually(t, func(ctx context.Context) error {
			_, err := s.serverSideApply(ctx, "relabelled", rule("bad", "web", badPolicy))
			return err
		})

		s.setPods(t, namespace, withoutB)
		_, err = s.serverSideApply(t.Context(), namespace, balancedRule)
		must(t, err)
		unsynced, err := s.release.AddReplica(t.Context())
		must(t, err)
		s.awaitMetric(t, "zonewarden_leader", 1)
		time.Sleep(5 * time.Second) // An absence cannot be polled for. A new rule gets its weights at once.
		must(t, unweighted(s.webRule(t, namespace)))
		if unsynced.Ready() {
			t.Error("a replica that has never seen the cluster is ready")
		}

		restore()
		s.awaitWeightsFor(t, namespace, withoutB)
		must(t, unsynced.WaitReady(t.Context()))
	})
}

// breakWatches takes away the right to list and watch some resources. Open watches are not checked again, so it ends
// them by restarting the API server.
func (s *site) breakWatches(t *testing.T, resources ...string) (restore func()) {
	t.Helper()
	role := &rbacv1.ClusterRole{}
	must(t, s.Client.Get(t.Context(), client.ObjectKey{Name: install.Name}, role))
	whole := role.DeepCopy().Rules
	for i, rule := range role.Rules {
		if slices.ContainsFunc(rule.Resources, func(resource string) bool { return slices.Contains(resources, resource) }) {
			role.Rules[i].Verbs = []string{"get"}
		}
	}
	must(t, s.Client.Update(t.Context(), role))
	s.StopAPIServer()
	must(t, s.StartAPIServer(t.Context()))
	return func() {
		role.Rules = whole
		must(t, s.Client.Update(t.Context(), role))
	}
}
