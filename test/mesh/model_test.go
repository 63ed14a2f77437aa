package mesh

import (
	"flag"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/test/mesh/istiod"
	"github.com/zonewarden/zonewarden/test/mesh/random"
)

var (
	firstSeed  = flag.Int("seed", 0, "the seed of the first world")
	worldCount = flag.Int("worlds", 50, "how many worlds to compare; seeds go up to 255")
)

var meshConfigs = []struct{ name, text string }{
	{"locality off", "localityLbSetting: {enabled: false}"},
	{"failover", "localityLbSetting: {failover: [{from: kr, to: jp}, {from: us, to: kr}]}"},
	{"failoverPriority", "localityLbSetting: {failoverPriority: [tier, topology.kubernetes.io/region]}"},
	{"distribute", `localityLbSetting: {distribute: [{from: "kr/*", to: {"kr/a/*": 70, "us/*": 30}}]}`},
	{"zone-aware", "zoneAwareLbSetting: {failover: [{from: kr, to: us}]}"},
	{"private rules", `defaultDestinationRuleExportTo: ["."]`},
}

func TestModelAgreesWithIstiod(t *testing.T) {
	t.Parallel()
	all := newWorlds(*firstSeed, *worldCount)
	m := startWorlds(t, all)

	t.Run("stock mesh", func(t *testing.T) {
		source := random.New(*firstSeed)
		c := m.newComparison(t, all)
		c.run(t, all.hosts(), source.Caller(istiod.Namespace), source.Caller(istiod.Namespace))
		for _, world := range all {
			c.run(t, world.Hosts, world.Callers...)
		}
		t.Logf("%d services, %d rules: %v", len(all.hosts()), len(c.view.Rules()), c)
		for _, mode := range []locality.Mode{locality.Even, locality.Failover, locality.Distribute, locality.ZoneAware} {
			if c.modes[mode] == 0 {
				t.Errorf("no case is of mode %s", mode)
			}
		}
		if *record {
			c.record(t, all)
		}
	})
	for i, config := range meshConfigs {
		t.Run("mesh with "+config.name, func(t *testing.T) {
			m.setMeshConfig(t, config.text)
			c := m.newComparison(t, all)
			for at := i; at < len(all); at += len(meshConfigs) {
				c.run(t, all[at].Hosts, all[at].Callers...)
			}
			t.Log(c)
		})
	}
}

func (m *mesh) setMeshConfig(t *testing.T, text string) {
	t.Helper()
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: istiod.Namespace, Name: "istio"}}
	_, err := controllerutil.CreateOrUpdate(t.Context(), m.Client, configMap, func() error {
		configMap.Data = map[string]string{"mesh": text}
		return nil
	})
	must(t, err)
}
