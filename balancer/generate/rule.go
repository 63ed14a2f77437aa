package generate

import (
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// outlierDetection ejects a pod that cannot be reached or answers 502, 503 or 504. An application's own 500s eject
// nothing, since a bad request gets them from every pod. A third of the pods always stays, so a service that
// answered before it had a rule still does.
const outlierDetection = `{"baseEjectionTime":"30s","consecutive5xxErrors":0,"consecutiveGatewayErrors":5,` +
	`"interval":"10s","maxEjectionPercent":67}`

// newRule returns the rule for a host. Istio uses one rule whole, so it repeats all that the template sets.
func newRule(key cluster.Key, host string, template *destinationrule.Rule) (*destinationrule.Rule, error) {
	spec := "{}"
	if template != nil {
		spec = template.WrittenJSON
	}
	spec = set(spec, "host", string(gjson.AppendJSONString(nil, host)))
	// Istio merges the rules of a namespace that have the same exportTo, and then the oldest policy wins. Otherwise the
	// newest rule wins. Few rules spell this default out, so a later one beside ours takes over at once.
	spec = set(spec, "exportTo", `["*"]`)
	spec = withOutlierDetection(spec, "trafficPolicy")
	spec = withPortsCovered(spec, "trafficPolicy")
	for i := range gjson.Get(spec, "subsets.#").Int() {
		spec = withPortsCovered(spec, fmt.Sprintf("subsets.%d.trafficPolicy", i))
	}
	metadata := metav1.ObjectMeta{
		Namespace:   key.Namespace,
		Name:        key.Name,
		Labels:      map[string]string{keys.Balance: "enabled", "app.kubernetes.io/managed-by": keys.Name},
		Annotations: map[string]string{keys.Generated: key.String()},
	}
	object, err := Manifest(metadata, spec)
	if err != nil {
		return nil, err
	}
	return destinationrule.Read(string(object))
}

// Manifest returns a whole DestinationRule as JSON.
func Manifest(metadata metav1.ObjectMeta, spec string) ([]byte, error) {
	return json.Marshal(struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     json.RawMessage   `json:"spec"`
	}{
		metav1.TypeMeta{APIVersion: destinationrule.Group + "/v1", Kind: string(cluster.DestinationRules)},
		metadata, json.RawMessage(spec),
	})
}

// withPortsCovered gives each port entry of a policy its outlierDetection, since an entry inherits nothing.
func withPortsCovered(spec, policy string) string {
	for i := range gjson.Get(spec, policy+".portLevelSettings.#").Int() {
		spec = withOutlierDetection(spec, fmt.Sprintf("%s.portLevelSettings.%d", policy, i))
	}
	return spec
}

func withOutlierDetection(spec, block string) string {
	if gjson.Get(spec, block+".outlierDetection").IsObject() {
		return spec
	}
	return set(spec, block+".outlierDetection", outlierDetection)
}

func set(object, path, value string) string {
	edited, _ := sjson.SetRaw(object, path, value) // It fails only on paths that are not plain keys.
	return edited
}
