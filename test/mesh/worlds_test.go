package mesh

import (
	"context"
	"maps"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/mesh/random"
)

const servicesPerWorld = 21

// worlds share one cluster.
type worlds []*random.World

func newWorlds(firstSeed, count int) worlds {
	all := make(worlds, count)
	for i := range all {
		all[i] = random.NewWorld(uint8(firstSeed+i), servicesPerWorld)
	}
	return all
}

func (all worlds) complicated() worlds {
	for _, world := range all {
		world.Complicate()
	}
	return all
}

func (all worlds) groups() map[string]string {
	groups := map[string]string{}
	for _, world := range all {
		maps.Copy(groups, world.Groups)
	}
	return groups
}

func (all worlds) hosts() []string {
	var hosts []string
	for _, world := range all {
		hosts = append(hosts, world.Hosts...)
	}
	return hosts
}

func startWorlds(t *testing.T, all worlds, istiodEnv ...string) *mesh {
	t.Helper()
	m := startCluster(t, controlplane.Options{}, random.Nodes())
	_, err := m.Kubectl(t.Context(), "label", "nodes", "--all", random.NodeLabel+"=true")
	must(t, err)
	create := func(objectsOf func(*random.World) []client.Object) {
		group, ctx := errgroup.WithContext(t.Context())
		group.SetLimit(8)
		for _, world := range all {
			group.Go(func() error {
				for _, object := range objectsOf(world) {
					if err := m.createWithStatus(ctx, object); err != nil {
						return err
					}
				}
				return nil
			})
		}
		must(t, group.Wait())
	}
	create(func(world *random.World) []client.Object { return world.Namespaces })
	create(func(world *random.World) []client.Object { return world.Objects })
	for age := range all[0].Rules {
		// An object's age is kept in whole seconds.
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
		create(func(world *random.World) []client.Object { return world.Rules[age] })
	}
	m.startIstiod(t, istiodEnv...)
	// istiod takes a terminating endpoint for an unready one if it reads the slice before its Service.
	create(func(world *random.World) []client.Object { return world.Slices })
	return m
}

// createWithStatus leaves the object as it was but for its age.
func (m *mesh) createWithStatus(ctx context.Context, object client.Object) error {
	created, _ := object.DeepCopyObject().(client.Object)
	if err := m.Client.Create(ctx, created); err != nil {
		return err
	}
	object.SetCreationTimestamp(created.GetCreationTimestamp())
	switch object.(type) {
	case *corev1.Pod, *istiov1.WorkloadEntry:
		withStatus, _ := object.DeepCopyObject().(client.Object)
		withStatus.SetResourceVersion(created.GetResourceVersion())
		return m.Client.Status().Update(ctx, withStatus)
	default:
		return nil
	}
}
