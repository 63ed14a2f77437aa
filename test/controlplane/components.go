package controlplane

import (
	"context"
	"net"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// serviceRange is reserved for benchmarks (RFC 2544). Nothing is ever sent to it.
const serviceRange = "198.18.0.0/16"

func (c *Cluster) startEtcd() error {
	clientAddress, err := FreeAddress()
	if err != nil {
		return err
	}
	peerAddress, err := FreeAddress()
	if err != nil {
		return err
	}
	c.etcdURL = "http://" + clientAddress
	return c.startUntilStop("etcd",
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+c.etcdURL,
		"--advertise-client-urls="+c.etcdURL,
		"--listen-peer-urls=http://"+peerAddress,
		"--unsafe-no-fsync",
	)
}

// StartAPIServer brings the API server back after StopAPIServer, on the same port and data.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	host, port, err := net.SplitHostPort(c.apiAddress)
	if err != nil {
		return err
	}
	c.apiServer, err = c.startTool("kube-apiserver",
		"--etcd-servers="+c.etcdURL,
		"--bind-address="+host,
		"--secure-port="+port,
		"--advertise-address="+host,
		"--endpoint-reconciler-type=none",
		"--tls-cert-file="+c.path(servingCertFile),
		"--tls-private-key-file="+c.path(servingKeyFile),
		"--token-auth-file="+c.path(tokensFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+c.path(signingKeyFile),
		"--service-account-signing-key-file="+c.path(signingKeyFile),
		"--service-cluster-ip-range="+serviceRange,
		"--egress-selector-config-file="+c.network.configFile,
		"--allow-privileged",
		// These wait for a kubelet and for controllers that do not run here.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
	)
	if err != nil {
		return err
	}
	api, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	return c.apiServer.WaitUntil(ctx, func() error {
		if err := api.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		return c.Client.Get(ctx, client.ObjectKey{Name: corev1.NamespaceDefault}, &corev1.Namespace{})
	})
}

// StopAPIServer kills the API server, as a crash would.
func (c *Cluster) StopAPIServer() {
	if c.apiServer != nil {
		c.apiServer.Kill()
	}
}

func (c *Cluster) startComponent(name string, args ...string) error {
	return c.startUntilStop(name, append(args,
		"--kubeconfig="+c.Kubeconfig,
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=500",
		"--kube-api-burst=500",
	)...)
}

func (c *Cluster) startUntilStop(name string, args ...string) error {
	process, err := c.startTool(name, args...)
	if err != nil {
		return err
	}
	c.processes = append(c.processes, process)
	return nil
}

func (c *Cluster) startTool(name string, args ...string) (*Process, error) {
	path, err := Tool(name)
	if err != nil {
		return nil, err
	}
	return StartProcess(c.Dir, path, args, nil)
}

// EtcdURL is for benchmarks that seed more objects than the API server could take in good time.
func (c *Cluster) EtcdURL() string {
	return c.etcdURL
}

// PID returns the process id of a component, such as "kube-scheduler", or 0 if it was not started.
func (c *Cluster) PID(name string) int {
	for _, process := range c.processes {
		if filepath.Base(process.command.Path) == name {
			return process.PID()
		}
	}
	return 0
}

// StartScheduling does later what Options.Scheduler and Options.Controllers do at the start, but
// runs only the controllers that a Deployment needs.
func (c *Cluster) StartScheduling() error {
	if err := c.startComponent("kube-scheduler"); err != nil {
		return err
	}
	return c.startComponent("kube-controller-manager", "--controllers=deployment,replicaset")
}
