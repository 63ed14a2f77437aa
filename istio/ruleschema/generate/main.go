// Command generate writes the constraints of Istio's DestinationRule CRD to constraints.json.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/zonewarden/zonewarden/istio/ruleschema"
)

func main() {
	text, err := generate()
	if err == nil {
		err = os.WriteFile("constraints.json", text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generate() ([]byte, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "istio.io/api").Output()
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(strings.TrimSpace(string(module)), "kubernetes")
	file, err := os.Open(filepath.Join(folder, "customresourcedefinitions.gen.yaml"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
		var crd apiextensions.CustomResourceDefinition
		if err := decoder.Decode(&crd); err != nil {
			return nil, fmt.Errorf("find the CRD of DestinationRules: %w", err)
		}
		if crd.Name != "destinationrules.networking.istio.io" {
			continue
		}
		constraints, err := convert(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
		if err != nil {
			return nil, err
		}
		text, err := json.Marshal(constraints)
		return append(text, '\n'), err
	}
}

// coveredByIstiod are the CRD's expressions that istiod's own validation repeats.
var coveredByIstiod = map[string]bool{
	`self.all(key, !key.contains("*"))`: true,
	`self.all(key, key.size() != 0)`:    true,
	`!self.contains("*")`:               true,
}

// convert returns nil for a value with no constraints. It fails on an expression that it does not
// know, so that a new release of the CRD cannot add one unnoticed.
func convert(schema apiextensions.JSONSchemaProps) (*ruleschema.Constraints, error) {
	c := &ruleschema.Constraints{Required: schema.Required, Minimum: schema.Minimum, Maximum: schema.Maximum}
	if schema.Format == "int32" && c.Minimum == nil && c.Maximum == nil {
		c.Minimum, c.Maximum = new(float64(math.MinInt32)), new(float64(math.MaxInt32))
	}
	for _, size := range []*int64{schema.MaxItems, schema.MaxProperties, schema.MaxLength} {
		if size != nil {
			c.MaxSize = int(*size)
		}
	}
	for _, value := range schema.Enum {
		c.Enum = append(c.Enum, strings.Trim(string(value.Raw), `"`))
	}
	c.Exclusive = exclusive(schema)
	for _, validation := range schema.XValidations {
		if validation.Rule == "duration(self) >= duration('1ms')" {
			c.Duration = true
		} else if !coveredByIstiod[validation.Rule] {
			return nil, fmt.Errorf("unknown expression %s", validation.Rule)
		}
	}
	if err := convertChildren(schema, c); err != nil || reflect.ValueOf(*c).IsZero() {
		return nil, err
	}
	return c, nil
}

func convertChildren(schema apiextensions.JSONSchemaProps, c *ruleschema.Constraints) (err error) {
	for name, property := range schema.Properties {
		field, err := convert(property)
		if err != nil {
			return err
		}
		if field == nil {
			continue
		}
		if c.Fields == nil {
			c.Fields = map[string]*ruleschema.Constraints{}
		}
		c.Fields[name] = field
	}
	if schema.Items != nil {
		c.Each, err = convert(*schema.Items.Schema)
	} else if schema.AdditionalProperties != nil {
		c.Each, err = convert(*schema.AdditionalProperties.Schema)
	}
	return err
}

// exclusive reads protobuf's oneof, which the CRD spells as "none of these, or exactly one".
func exclusive(schema apiextensions.JSONSchemaProps) (groups [][]string) {
	var group []string
	for _, choice := range schema.OneOf {
		group = append(group, choice.Required...)
	}
	if group != nil {
		groups = append(groups, group)
	}
	for _, part := range schema.AllOf {
		groups = append(groups, exclusive(part)...)
	}
	return groups
}
