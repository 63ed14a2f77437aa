package mesh

import (
	"encoding/json"
	"testing"

	istiov1 "istio.io/client-go/pkg/apis/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/policies"
)

// TestRulesAgreeWithIstiod shares one mesh, with worlds of their own for the parts that need some.
func TestRulesAgreeWithIstiod(t *testing.T) {
	t.Parallel()
	all := newWorlds(200, 16)
	judged, rendered := all[:12], all[12:]
	fingerprints := fingerprint(judged)
	for _, world := range rendered {
		world.Rules = [3][]client.Object{}
	}
	m := startWorlds(t, all)

	t.Run("we deny what istiod refuses", m.testRefusalsAreDenied)
	t.Run("istiod accepts every plan", m.testPlansAreAccepted)
	t.Run("black-hole", func(t *testing.T) { m.testBlackHole(t, judged) })
	t.Run("shadowed-rule", func(t *testing.T) { m.testShadowedRule(t, fingerprints) })
	t.Run("weights change nothing else", func(t *testing.T) { m.testRendering(t, rendered) })
}

func read(t *testing.T, object *istiov1.DestinationRule) *destinationrule.Rule {
	t.Helper()
	text, err := json.Marshal(object)
	must(t, err)
	rule, err := weights.ReadStripped(string(text))
	must(t, err)
	return rule
}

func judge(view *cluster.View, rule *destinationrule.Rule) []policies.Finding {
	return policies.NewEvaluator(policies.DefaultConfig(), view).DestinationRule(rule, nil, policies.Options{})
}
