// Package controlplane runs a real etcd and kube-apiserver, with RBAC, on loopback. It serves tests and programs
// alike, so it returns errors.
//
//	cluster, err := controlplane.Start(ctx, controlplane.Options{IstioCRDs: true})
//	...
//	defer cluster.Stop()
//	err = cluster.AddNodes(ctx, controlplane.ReferenceNodes())
//	output, err := cluster.Apply(ctx, manifest, "--server-side")
//
// There is no kubelet and no kube-proxy. Nodes are plain objects, and pods run nothing.
package controlplane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Options name what runs beside etcd and the API server.
type Options struct {
	// IstioCRDs installs Istio's CRDs. Without it, InstallIstioCRDs can do so later.
	IstioCRDs bool
	// Scheduler runs kube-scheduler.
	Scheduler bool
	// Controllers runs the Deployment, ReplicaSet, StatefulSet, EndpointSlice, namespace and garbage collection controllers.
	Controllers bool
}

// Cluster is a running control plane.
type Cluster struct {
	// Client acts as the administrator, with no cache and no rate limit. It knows the built-in types;
	// use unstructured.Unstructured for Istio's.
	Client client.WithWatch
	// Config is Client's configuration, and Kubeconfig is the path of a file with the same rights.
	Config     *rest.Config
	Kubeconfig string
	// Dir is a scratch folder that Stop removes.
	Dir string

	etcdURL    string
	apiAddress string
	apiServer  *Process
	processes  []*Process
	network    *serviceNetwork
	pods       podCounter
	stopOnce   sync.Once
}

// Start returns once the API server answers. The cluster outlives ctx: end it with Stop.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "zonewarden-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir}
	if err := c.start(ctx, options); err != nil {
		c.Stop()
		return nil, fmt.Errorf("start the control plane: %w", err)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options Options) (err error) {
	if c.apiAddress, err = FreeAddress(); err != nil {
		return err
	}
	if err = c.writeCredentials(); err != nil {
		return err
	}
	if err = c.connect(); err != nil {
		return err
	}
	if c.network, err = startServiceNetwork(c.Dir, c.Client); err != nil {
		return err
	}
	if err = c.startEtcd(); err != nil {
		return err
	}
	if err = c.StartAPIServer(ctx); err != nil {
		return err
	}
	if options.IstioCRDs {
		if err = c.InstallIstioCRDs(ctx); err != nil {
			return err
		}
	}
	if options.Scheduler {
		if err = c.startComponent("kube-scheduler"); err != nil {
			return err
		}
	}
	if options.Controllers {
		return c.startComponent("kube-controller-manager", "--controllers=deployment,replicaset,statefulset,endpointslice,garbagecollector,namespace")
	}
	return nil
}

func (c *Cluster) connect() (err error) {
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return err
	}
	c.Config.QPS = -1
	c.Config.WarningHandler = rest.NoWarnings{}
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Log: klog.Background()})
	return err
}

// Stop ends everything that the cluster started and removes Dir.
func (c *Cluster) Stop() {
	c.stopOnce.Do(func() {
		c.StopAPIServer()
		for _, process := range slices.Backward(c.processes) {
			process.Kill()
		}
		if c.network != nil {
			c.network.close()
		}
		_ = os.RemoveAll(c.Dir)
	})
}

func (c *Cluster) path(name string) string {
	return filepath.Join(c.Dir, name)
}
