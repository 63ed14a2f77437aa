package cluster

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/precedence"
)

// mesh holds the parts of Istio's MeshConfig that bear on locality.
type mesh struct {
	rootNamespace   string
	ruleExportTo    []string
	balancer        locality.LoadBalancer
	serviceExportTo []string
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
	next := mesh{serviceExportTo: in.Strings(config.Get("defaultServiceExportTo"))}
	next.rootNamespace = cmp.Or(in.String(config.Get("rootNamespace")), v.options.IstioNamespace)
	next.ruleExportTo = in.Strings(config.Get("defaultDestinationRuleExportTo"))
	next.balancer, err = destinationrule.ReadMesh(config)
	if err := cmp.Or(err, in.Err()); err != nil {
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

// exported reports whether a service of the owner namespace is visible to the client one.
func (m *mesh) exported(exportTo []string, owner, client string) bool {
	if len(exportTo) == 0 {
		exportTo = m.serviceExportTo
	}
	return precedence.Exported(exportTo, owner, client)
}
