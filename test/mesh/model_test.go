package mesh

import (
	"encoding/json"
	"errors"
	"flag"
	"slices"
	"strings"
	"testing"

	networking "istio.io/api/networking/v1alpha3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/meshconfig"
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
	{"a default policy", "defaultTrafficPolicy: {outlierDetection: {consecutive5xxErrors: 3}}\nlocalityLbSetting: {failover: [{from: kr, to: jp}]}"},
	// Last, because istiod reads a namespace's objects in any order when it comes back.
	{"discoverySelectors", "discoverySelectors: [{matchExpressions: [{key: " + random.UndiscoveredLabel + ", operator: DoesNotExist}]}]"},
}

func TestModelAgreesWithIstiod(t *testing.T) {
	t.Parallel()
	all := newWorlds(*firstSeed, *worldCount).complicated()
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
	t.Run("invalid mesh settings leave the last good ones", func(t *testing.T) {
		c := m.newComparison(t, all)
		invalid := m.setMeshConfig(t, `localityLbSetting: {distribute: [{from: "*", to: {"us/*": 100}}], failover: [{from: kr, to: us}]}`)
		must(t, c.view.Put(c.view.MeshConfigMap(), invalid))
		if c.view.MeshFault() == nil {
			t.Error("the view finds no fault")
		}
		eventually(t, func() error {
			if !strings.Contains(m.istiod.Logs(), "can not simultaneously specify") {
				return errors.New("istiod has not rejected the settings")
			}
			return nil
		})
		for _, world := range all[:min(len(all), 5)] {
			c.run(t, world.Hosts, world.Callers...)
		}
	})
	t.Run("mesh settings are invalid where istiod says so", m.testMeshValidation)
}

// testMeshValidation asks istiod's webhook, which tests a rule's localityLbSetting as istiod tests the mesh's.
func (m *mesh) testMeshValidation(t *testing.T) {
	source := random.New(*firstSeed)
	verdicts := map[bool]int{}
	for range 1000 {
		setting := source.Setting()
		source.Break(setting)
		written, err := json.Marshal(setting)
		must(t, err)
		config, err := meshconfig.Read(`{"localityLbSetting": ` + string(written) + "}")
		must(t, err)
		fault := config.Validate()
		rule, err := json.Marshal(random.Rule("default", "rule", &networking.DestinationRule{
			Host: "a.example", TrafficPolicy: &networking.TrafficPolicy{LoadBalancer: &networking.LoadBalancerSettings{LocalityLbSetting: setting}},
		}))
		must(t, err)
		refusal, err := m.istiod.Refusal(t.Context(), string(rule))
		must(t, err)
		// istiod finds an overlap among a row's keys only in some of the orders in which it may read them.
		if fault != nil && refusal == "" || fault == nil && refusal != "" && !hasOverlappingKeys(config.Balancer.Locality) {
			t.Errorf("%s: istiod says %q, the model %v", written, refusal, fault)
		}
		verdicts[fault != nil]++
	}
	wantBothVerdicts(t, verdicts)
}

func hasOverlappingKeys(setting *locality.Setting) bool {
	for _, row := range setting.Distribute {
		for _, wide := range row.To {
			covered := func(other locality.Weight) bool {
				return other.To != wide.To && wide.To.Matches(locality.Parse(string(other.To)))
			}
			if slices.ContainsFunc(row.To, covered) {
				return true
			}
		}
	}
	return false
}

// The one istiod here is given the setting that Istio's own profile for compatibility with 1.30 gives it.
func TestModelAgreesWithIstiodThatWithholdsUnreadyPods(t *testing.T) {
	t.Parallel()
	all := newWorlds(100, 6).complicated()
	m := startWorlds(t, all, "PILOT_AUTO_SEND_UNHEALTHY_ENDPOINTS=false")
	m.addIstiodPod(t, "1.30.4", "")
	c := m.newComparison(t, all)
	for _, world := range all {
		c.run(t, world.Hosts, world.Callers...)
	}
	t.Log(c)
}

func (m *mesh) setMeshConfig(t *testing.T, text string) *corev1.ConfigMap {
	t.Helper()
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: istiod.Namespace, Name: "istio"}}
	_, err := controllerutil.CreateOrUpdate(t.Context(), m.Client, configMap, func() error {
		configMap.Data = map[string]string{"mesh": text}
		return nil
	})
	must(t, err)
	return configMap
}
