package webhook_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"
	istio "istio.io/api/networking/v1alpha3"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	stockjson "sigs.k8s.io/json"

	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/webhook"
)

const respellings = 40

// speller writes JSON in another way that means the same: other escapes, spacing and order of
// keys, and null for fields that are absent.
type speller struct{ *rand.Rand }

// nullable lists, by the key of an object, fields that may be added to it as null.
var nullable = map[string][]string{
	"request":           {"oldObject", "subResource", "dryRun"},
	"metadata":          {"labels", "annotations", "ownerReferences", "creationTimestamp", "managedFields"},
	"spec":              {"subsets", "exportTo", "workloadSelector", "trafficPolicy", "affinity", "volumes", "nodeSelector", "topologySpreadConstraints"},
	"trafficPolicy":     {"loadBalancer", "outlierDetection", "portLevelSettings"},
	"loadBalancer":      {"localityLbSetting", "zoneAwareLbSetting"},
	"localityLbSetting": {"enabled", "distribute", "failover", "failoverPriority"},
	"outlierDetection":  {"consecutive5xxErrors", "maxEjectionPercent"},
}

func (s speller) value(key string, value gjson.Result) string {
	var parts []string
	space := []string{"", "", " ", "\n\t"}[s.IntN(4)]
	switch {
	case value.IsArray():
		for item := range value.Values() {
			parts = append(parts, s.value("", item))
		}
		return "[" + space + strings.Join(parts, ","+space) + "]"
	case value.IsObject():
		for name, field := range value.All() {
			parts = append(parts, s.text(name.Str)+space+":"+space+s.value(name.Str, field))
		}
		for _, name := range nullable[key] {
			if !value.Get(name).Exists() && s.IntN(3) == 0 {
				parts = append(parts, s.text(name)+":null")
			}
		}
		s.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		return "{" + strings.Join(parts, ","+space) + space + "}"
	// The stock decoder itself refuses an escape in the name of an enum's value.
	case value.Type == gjson.String && key != "simple":
		return s.text(value.Str)
	default:
		return value.Raw
	}
}

func (s speller) text(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch escape := s.IntN(12) == 0; {
		case r == '/' && escape:
			out.WriteString(`\/`)
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case escape || r < ' ':
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

func stockBlock(balancer *istio.LoadBalancerSettings, outlier *istio.OutlierDetection) (block locality.Block) {
	if outlier != nil {
		block.Outlier = &locality.OutlierDetection{
			Passive:            outlier.Consecutive_5XxErrors != nil && outlier.Consecutive_5XxErrors.Value == 0,
			MaxEjectionPercent: int64(outlier.MaxEjectionPercent), MinHealthPercent: int64(outlier.MinHealthPercent),
		}
	}
	if balancer == nil {
		return block
	}
	block.Balancer = &locality.LoadBalancer{Passthrough: balancer.GetSimple() == istio.LoadBalancerSettings_PASSTHROUGH}
	block.Balancer.ConsistentHash = balancer.GetConsistentHash() != nil
	if balancer.ZoneAwareLbSetting != nil {
		block.Balancer.ZoneAware = &locality.Setting{}
	}
	if stock := balancer.LocalityLbSetting; stock != nil {
		setting := &locality.Setting{Off: stock.Enabled != nil && !stock.Enabled.Value, Priority: stock.FailoverPriority}
		for _, entry := range stock.Failover {
			setting.Failover = append(setting.Failover, locality.RegionFailover{From: entry.From, To: entry.To})
		}
		for _, entry := range stock.Distribute {
			row := locality.Row{From: locality.Pattern(entry.From)}
			for to, percent := range entry.To {
				row.To = append(row.To, locality.Weight{To: locality.Pattern(to), Percent: int64(percent)})
			}
			setting.Distribute = append(setting.Distribute, row)
		}
		block.Balancer.Locality = setting
	}
	return block
}

func stockPolicy(stock *istio.TrafficPolicy, subset string) *locality.TrafficPolicy {
	if stock == nil {
		return nil
	}
	policy := &locality.TrafficPolicy{Block: stockBlock(stock.LoadBalancer, stock.OutlierDetection)}
	policy.Scope.Subset = subset
	policy.HasTLS, policy.HasConnectionPool = stock.Tls != nil, stock.ConnectionPool != nil
	for _, entry := range stock.PortLevelSettings {
		block := stockBlock(entry.LoadBalancer, entry.OutlierDetection)
		block.Scope = locality.Scope{Subset: subset, Port: entry.Port.GetNumber()}
		block.HasTLS, block.HasConnectionPool = entry.Tls != nil, entry.ConnectionPool != nil
		policy.Ports = append(policy.Ports, block)
	}
	return policy
}

func TestRulesReadAsTheStockDecoderReadsThem(t *testing.T) {
	s := speller{rand.New(rand.NewPCG(5, 1))}
	awkward := rule(`annotations: {zonewarden.io/ignore: 'a"\é😀', "a.b": c}`, `exportTo: ["."], workloadSelector: {matchLabels: {"a*?": '\'}}, subsets: [{name: "}", labels: {"#": "@this"}}]`)
	objects := append(sampleRules(t), awkward)
	for _, object := range slices.Repeat(objects, respellings) {
		text := s.value("", gjson.ParseBytes(toJSON(t, object)))
		var stock struct {
			Metadata metav1.ObjectMeta     `json:"metadata"`
			Spec     istio.DestinationRule `json:"spec"`
		}
		must(t, stockjson.UnmarshalCaseSensitivePreserveInts([]byte(text), &stock))
		want := &destinationrule.Rule{
			Namespace: stock.Metadata.Namespace, Name: stock.Metadata.Name, BalanceLabel: stock.Metadata.Labels[keys.Balance],
			Controlled: metav1.GetControllerOf(&stock.Metadata) != nil,
			Annotations: destinationrule.Annotations{
				Ignore: stock.Metadata.Annotations[keys.Ignore], Drain: stock.Metadata.Annotations[keys.Drain],
				MaxOverloadPercent: stock.Metadata.Annotations[keys.MaxOverloadPercent],
			},
			Spec: &locality.Spec{
				Host: stock.Spec.Host, ExportTo: stock.Spec.ExportTo, Selector: stock.Spec.WorkloadSelector.GetMatchLabels(),
				Policy: stockPolicy(stock.Spec.TrafficPolicy, ""),
			},
		}
		for _, subset := range stock.Spec.Subsets {
			policy := stockPolicy(subset.TrafficPolicy, subset.Name)
			want.Spec.Subsets = append(want.Spec.Subsets, locality.Subset{Name: subset.Name, Labels: subset.Labels, Policy: policy})
		}
		got, err := weights.ReadStripped(text)
		must(t, err)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(func(a, b locality.Weight) bool { return a.To < b.To }),
			cmpopts.IgnoreFields(locality.Block{}, "Owner", "Place"), cmpopts.IgnoreFields(destinationrule.Rule{}, "Written", "JSON", "SpecJSON", "WrittenJSON", "OurLabels", "OurAnnotations")); diff != "" {
			t.Fatalf("%s\n%s", text, diff)
		}
	}
}

func TestDeploymentsReadAsTheStockDecoderReadsThem(t *testing.T) {
	s, cases := speller{rand.New(rand.NewPCG(5, 2))}, spreadCases(t)
	for _, name := range slices.Repeat(slices.Sorted(maps.Keys(cases)), respellings) {
		text := s.value("", gjson.ParseBytes(toJSON(t, cases[name].object.String())))
		var stock appsv1.Deployment
		must(t, stockjson.UnmarshalCaseSensitivePreserveInts([]byte(text), &stock))
		got, err := workload.Deployment.Read(text)
		must(t, err)
		pod := stock.Spec.Template.Spec
		constraints := make([]corev1.TopologySpreadConstraint, len(got.Constraints))
		for i, constraint := range got.Constraints {
			must(t, json.Unmarshal([]byte(constraint.JSON), &constraints[i]))
			constraints[i].TopologyKey, constraints[i].WhenUnsatisfiable = constraint.TopologyKey, corev1.UnsatisfiableConstraintAction(constraint.WhenUnsatisfiable)
		}
		diff := cmp.Diff(pod.TopologySpreadConstraints, constraints, cmpopts.EquateEmpty()) +
			cmp.Diff(stock.Spec.Template.Labels, got.PodLabels()) +
			cmp.Diff([]string{stock.Name, stock.Labels[keys.Spread], stock.Annotations[keys.Injected]}, []string{got.Name, got.SpreadLabel, got.Mark}) +
			cmp.Diff([]bool{metav1.GetControllerOf(&stock) != nil, len(pod.Volumes) > 0, stock.Annotations != nil},
				[]bool{got.Controlled, got.MountsClaim(), got.HasAnnotations()})
		if diff != "" {
			t.Fatalf("%s\n%s", text, diff)
		}
	}
}

// The stock decoder keeps objects as they were spelt, so this compares decisions.
func TestAReviewGetsTheSameAnswerHoweverItIsSpelt(t *testing.T) {
	s, cases := speller{rand.New(rand.NewPCG(5, 3))}, spreadCases(t)
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		c := cases[name]
		asked, server := request{object: c.object.String()}, newServer(t, c.config, c.state...)
		if c.old != nil {
			asked.old = c.old.String()
		}
		plain := server.send(webhook.MutateDeploymentPath, asked.body(t))
		for range respellings / 4 {
			body := []byte(s.value("", gjson.ParseBytes(asked.body(t))))
			must(t, stockjson.UnmarshalCaseSensitivePreserveInts(body, &admissionv1.AdmissionReview{}))
			got := server.send(webhook.MutateDeploymentPath, body)
			if !jsonread.Same(string(got.Patch), string(plain.Patch)) || !slices.Equal(lines(got), lines(plain)) {
				t.Fatalf("%s: %s\ngot  %s %q\nwant %s %q", name, body, got.Patch, lines(got), plain.Patch, lines(plain))
			}
		}
	}
}
