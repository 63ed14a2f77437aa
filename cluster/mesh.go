package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// mesh holds the parts of Istio's MeshConfig that bear on locality.
type mesh struct {
	rootNamespace                 string
	balancer                      locality.LoadBalancer
	serviceExportTo, ruleExportTo []string
}

func (v *View) setMesh(key Key, text string) error {
	if key != v.MeshConfigMap() {
		return nil
	}
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return fmt.Errorf("data.mesh: %w", err)
	}
	config := gjson.ParseBytes(converted)
	var in jsonread.Reader
	next := mesh{
		rootNamespace:   cmp.Or(in.String(config.Get("rootNamespace")), v.options.IstioNamespace),
		serviceExportTo: in.Strings(config.Get("defaultServiceExportTo")),
		ruleExportTo:    in.Strings(config.Get("defaultDestinationRuleExportTo")),
	}
	next.balancer, err = destinationrule.ReadMesh(config)
	if err = cmp.Or(err, in.Err()); err != nil {
		return fmt.Errorf("data.mesh: %w", err)
	}
	v.mesh = next
	v.changedEverywhere()
	return nil
}

// Defaults returns what applies to a service's policies where a rule sets nothing. The service
// may be nil.
func (v *View) Defaults(service *Service) locality.Defaults {
	v.mu.Lock()
	defer v.mu.Unlock()
	defaults := locality.Defaults{Mesh: v.mesh.balancer}
	if service != nil {
		defaults.Distribution = service.Distribution
	}
	return defaults
}

// exported reports whether an object of the owner namespace is visible to the client one.
func exported(exportTo, meshDefault []string, owner, client string) bool {
	if len(exportTo) == 0 {
		exportTo = meshDefault
	}
	return len(exportTo) == 0 || slices.ContainsFunc(exportTo, func(target string) bool {
		return target == "*" || target == client || target == "." && owner == client
	})
}
