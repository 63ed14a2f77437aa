// Package meshconfig reads the parts of Istio's MeshConfig that bear on locality, and knows how Istio's versions
// differ. It is pure.
package meshconfig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// Config is a mesh's configuration. The zero value is a stock one.
type Config struct {
	RootNamespace                 string
	ServiceExportTo, RuleExportTo []string
	Balancer                      locality.LoadBalancer
	// Default is defaultTrafficPolicy, which fills in what a rule leaves out.
	Default locality.Block
	// ClusterLocal holds what serviceSettings say of each host or wildcard.
	ClusterLocal map[string]bool

	discoverySelectors []labels.Selector
}

// Read reads the YAML under the key "mesh" of Istio's ConfigMap.
func Read(text string) (Config, error) {
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return Config{}, err
	}
	whole := gjson.ParseBytes(converted)
	var config Config
	var in jsonread.Reader
	in.Object(whole, func(key string, field gjson.Result) {
		switch key {
		case "rootNamespace":
			config.RootNamespace = in.String(field)
		case "defaultServiceExportTo":
			config.ServiceExportTo = in.Strings(field)
		case "defaultDestinationRuleExportTo":
			config.RuleExportTo = in.Strings(field)
		case "serviceSettings":
			config.ClusterLocal = readClusterLocal(&in, field)
		case "discoverySelectors":
			config.discoverySelectors, err = readSelectors(field)
		}
	})
	if err := cmp.Or(in.Err(), err); err != nil {
		return Config{}, err
	}
	config.Balancer, config.Default, err = destinationrule.ReadMesh(whole)
	return config, err
}

func readClusterLocal(in *jsonread.Reader, serviceSettings gjson.Result) map[string]bool {
	byHost := map[string]bool{}
	in.List(serviceSettings, func(_ int, item gjson.Result) {
		local := in.Bool(item.Get("settings.clusterLocal"))
		for _, host := range in.Strings(item.Get("hosts")) {
			byHost[host] = local
		}
	})
	return byHost
}

func readSelectors(list gjson.Result) ([]labels.Selector, error) {
	var written []metav1.LabelSelector
	if err := json.Unmarshal([]byte(list.Raw), &written); err != nil {
		return nil, fmt.Errorf("discoverySelectors: %w", err)
	}
	selectors := make([]labels.Selector, len(written))
	for i := range written {
		selector, err := metav1.LabelSelectorAsSelector(&written[i])
		if err != nil {
			return nil, fmt.Errorf("discoverySelectors[%d]: %w", i, err)
		}
		selectors[i] = selector
	}
	return selectors, nil
}

// Discovers reports whether istiod reads the objects of a namespace that has these labels.
func (c *Config) Discovers(namespace labels.Set) bool {
	matches := func(selector labels.Selector) bool { return selector.Matches(namespace) }
	return len(c.discoverySelectors) == 0 || slices.ContainsFunc(c.discoverySelectors, matches)
}
