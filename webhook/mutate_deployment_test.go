package webhook_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/webhook"
)

const (
	selector = `{matchLabels: {app: web}, matchExpressions: [{key: tier, operator: In, values: [front]}]}`
	zoneKey  = "topology.kubernetes.io/zone"
	theirs   = "{maxSkew: 2, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [pod-template-hash]}"

	softMark    = zoneKey + ":1:ScheduleAnyway,kubernetes.io/hostname:3:ScheduleAnyway"
	strictMark  = zoneKey + ":1:DoNotSchedule,kubernetes.io/hostname:3:ScheduleAnyway"
	ineffective = "warn [spread-ineffective] spec.template.spec.topologySpreadConstraints[0].labelSelector: does not match this Deployment's pods, so they are not spread. Copy spec.selector here."
)

func ours(key string, skew int, when string) string {
	return fmt.Sprintf("{maxSkew: %d, topologyKey: %s, whenUnsatisfiable: %s, labelSelector: %s, matchLabelKeys: [pod-template-hash], nodeTaintsPolicy: Honor}", skew, key, when, selector)
}

var (
	host   = ours("kubernetes.io/hostname", 3, "ScheduleAnyway")
	soft   = ours(zoneKey, 1, "ScheduleAnyway") + ", " + host
	strict = ours(zoneKey, 1, "DoNotSchedule") + ", " + host
)

// web describes a Deployment by what differs from a plain one.
type web struct {
	spread, mark, annotations, metadata string
	image, podSpec, constraints         string
}

func (w web) String() string {
	field := func(format, value string) string {
		if value == "" {
			return ""
		}
		return fmt.Sprintf(format, value) + ", "
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {%s%s%s name: web}, spec: {selector: %s,
  template: {metadata: {labels: {app: web, tier: front}}, spec: {%s%s containers: [{name: web, image: %s}]}}}}`,
		field("labels: {zonewarden.io/spread: %s}", w.spread), field("annotations: {%s}", field("zonewarden.io/injected: %q", w.mark)+w.annotations), field("%s", w.metadata),
		selector, field("topologySpreadConstraints: [%s]", w.constraints), field("%s", w.podSpec), cmp.Or(w.image, "v1"))
}

func affinity(terms string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}"
}

func inZone(zones string) string {
	return "{matchExpressions: [{key: " + zoneKey + ", operator: In, values: [" + zones + "]}]}"
}

type spreadCase struct {
	config, manager string
	state           []string
	object          web
	old             *web
	constraints     string
	mark            string
	lines           []string
}

func spreadCases(t *testing.T) map[string]spreadCase {
	const claim = "volumes: [{name: a, emptyDir: {}}, {name: b, persistentVolumeClaim: {claimName: data}}]"
	// Their zone constraint has the key of ours, so an apply merges the two.
	const theirZone = "{maxSkew: 2, topologyKey: " + zoneKey + ", whenUnsatisfiable: ScheduleAnyway, labelSelector: " + selector + "}"
	merged := ours(zoneKey, 2, "ScheduleAnyway") + ", " + host
	lastApplied := fmt.Sprintf("kubectl.kubernetes.io/last-applied-configuration: %q", toJSON(t, web{constraints: theirZone}.String()))
	applied := `managedFields: [{operation: Apply, fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:topologySpreadConstraints": {
  'k:{"topologyKey":"` + zoneKey + `","whenUnsatisfiable":"ScheduleAnyway"}': {"f:maxSkew": {}, "f:labelSelector": {}}}}}}}}]`
	blended := web{mark: softMark, constraints: merged, annotations: lastApplied}
	injected := &web{mark: softMark, constraints: soft}
	strictNamespace := []string{namespaceWith("zonewarden.io/spread: strict")}
	partlyLabelled := []string{
		"{kind: Node, metadata: {name: one, labels: {pool: new, " + zoneKey + ": a}}}",
		"{kind: Node, metadata: {name: two, labels: {pool: old}}}",
	}
	const unlabelled = "warn [spread] spec.template.spec.topologySpreadConstraints: none added, because the label " + zoneKey +
		" is missing from 1 of the nodes that the pods can use. Label the nodes, or set zonewarden.io/spread=disabled."
	karpenter := []string{"{kind: Node, metadata: {name: one, labels: {karpenter.sh/nodepool: general, " + zoneKey + ": a}}}"}
	const primary = "ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, controller: true}]"
	ofCanary := func(constraints string) string { return strings.ReplaceAll(constraints, "app: web", "app: canary") }
	return map[string]spreadCase{
		"create":                    {constraints: soft, mark: softMark},
		"create with annotations":   {object: web{annotations: "team: a"}, constraints: soft, mark: softMark},
		"strict namespace":          {state: strictNamespace, constraints: strict, mark: strictMark},
		"the Deployment wins":       {state: strictNamespace, object: web{spread: "soft"}, constraints: soft, mark: softMark},
		"spread disabled":           {object: web{spread: "disabled"}},
		"namespace disabled":        {state: []string{namespaceWith("zonewarden.io/mode: disabled")}, object: web{spread: "strict"}},
		"configured keys":           {config: "spread: {mode: strict, zoneKey: rack, zoneMaxSkew: 2}", constraints: ours("rack", 2, "DoNotSchedule") + ", " + host, mark: "rack:2:DoNotSchedule,kubernetes.io/hostname:3:ScheduleAnyway"},
		"misspelt label":            {object: web{spread: "hard"}, constraints: soft, mark: softMark, lines: []string{`warn [spread] the label zonewarden.io/spread="hard" on the Deployment has no effect. Write soft, strict, demand or disabled.`}},
		"their own":                 {object: web{constraints: theirs}, constraints: theirs},
		"their own, just like ours": {object: web{constraints: strict, image: "v2"}, old: &web{constraints: strict}, constraints: strict},
		"theirs beside ours":        {object: web{mark: softMark, constraints: soft + ", " + theirs}, old: injected, constraints: theirs},
		"ours, edited":              {object: web{mark: softMark, constraints: merged}, old: injected, constraints: ours(zoneKey, 2, "ScheduleAnyway")},
		"merged client-side":        {object: web{mark: softMark, constraints: merged, annotations: lastApplied}, old: injected, constraints: theirZone},
		"merged server-side":        {object: web{mark: softMark, constraints: merged, metadata: applied}, old: injected, constraints: theirZone},
		"merged while we were down": {manager: "kubectl-client-side-apply", object: blended, old: &blended, constraints: merged, mark: softMark},
		"and then rolled":           {manager: "kubectl-client-side-apply", object: web{mark: softMark, constraints: merged, annotations: lastApplied, image: "v2"}, old: &blended, constraints: theirZone},
		"a rollback to ours": {
			object: web{mark: softMark, constraints: soft, annotations: lastApplied},
			old:    &web{constraints: theirZone, annotations: lastApplied}, constraints: soft, mark: softMark,
		},
		"theirs removed":                    {old: &web{constraints: theirs}, constraints: soft, mark: softMark},
		"theirs misses its pods":            {object: web{constraints: strings.Replace(theirs, "web", "wbe", 1)}, constraints: strings.Replace(theirs, "web", "wbe", 1), lines: []string{ineffective}},
		"theirs has no selector":            {object: web{constraints: "{topologyKey: rack}"}, constraints: "{topologyKey: rack}", lines: []string{ineffective}},
		"theirs is narrower":                {object: web{constraints: "{labelSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [front]}]}}"}, constraints: "{labelSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [front]}]}}", lines: []string{ineffective}},
		"pinned by name":                    {object: web{podSpec: "nodeName: one"}},
		"pinned by selector":                {object: web{podSpec: "nodeSelector: {" + zoneKey + ": a}"}},
		"pinned by affinity":                {object: web{podSpec: affinity(inZone("a") + ", " + inZone("a"))}},
		"either of two zones":               {object: web{podSpec: affinity(inZone("a") + ", " + inZone("b"))}, constraints: soft, mark: softMark},
		"two zones in one term":             {object: web{podSpec: "nodeSelector: {kubernetes.io/os: linux}, " + affinity(inZone("a, b"))}, constraints: soft, mark: softMark},
		"owned":                             {object: web{metadata: "ownerReferences: [{controller: true}]"}},
		"owned, not controlled":             {object: web{metadata: "ownerReferences: [{name: x}]"}, constraints: soft, mark: softMark},
		"claim":                             {state: strictNamespace, object: web{podSpec: claim}},
		"claim, labelled":                   {object: web{podSpec: claim, spread: "strict"}, constraints: strict, mark: strictMark},
		"no node has a zone":                {state: []string{"{kind: Node, metadata: {name: one}}"}, lines: []string{"warn [spread] spec.template.spec.topologySpreadConstraints: none added, because no node has the label " + zoneKey + ". Label the nodes, or set zonewarden.io/spread=disabled."}},
		"some nodes have a zone":            {state: partlyLabelled, lines: []string{unlabelled}},
		"strict on an unlabelled pool":      {state: partlyLabelled, object: web{spread: "strict", podSpec: "nodeSelector: {pool: old}"}, lines: []string{unlabelled}},
		"the unlabelled node is not theirs": {state: partlyLabelled, object: web{podSpec: "nodeSelector: {pool: new}"}, constraints: soft, mark: softMark},
		"strict in one zone": {
			state: partlyLabelled[:1], object: web{spread: "strict"}, constraints: strict, mark: strictMark,
			lines: []string{"warn [spread] strict spreads nothing yet: the nodes that the pods can use are all in one zone. Add nodes in another."},
		},
		"on Karpenter's nodes":         {state: karpenter},
		"on Karpenter's nodes to come": {object: web{podSpec: "nodeSelector: {karpenter.sh/nodepool: general}"}},
		"strict on Karpenter's nodes": {
			state: karpenter, object: web{spread: "strict"},
			constraints: strings.Replace(strict, "maxSkew: 3", "maxSkew: 110", 1), mark: strings.Replace(strictMark, ":3:", ":110:", 1),
		},
		"a new primary": {object: web{metadata: primary, mark: softMark, constraints: ofCanary(soft)}, constraints: soft, mark: softMark},
		"a promoted primary": {
			object: web{metadata: primary, constraints: ofCanary(strict), image: "v2"}, old: &web{metadata: primary, constraints: ofCanary(strict)},
			constraints: strict, mark: strictMark,
		},
		"a primary whose selector is right": {object: web{metadata: primary, mark: softMark, constraints: soft}, constraints: soft, mark: softMark},
		"a primary, untouched": {
			object: web{metadata: primary, constraints: soft, annotations: "team: a"}, old: &web{metadata: primary, constraints: soft}, constraints: soft,
		},
		"a primary with their own":          {object: web{metadata: primary, constraints: theirs}, constraints: theirs},
		"called again, the image as it was": {object: *injected, old: &web{}},
		"called again under a new policy": {
			state: strictNamespace, object: web{mark: strictMark, constraints: strict}, old: injected, constraints: soft, mark: softMark,
		},
		"older than us, untouched": {object: web{annotations: "team: a"}, old: &web{}},
		"older than us, rolled":    {object: web{image: "v2"}, old: &web{}, constraints: soft, mark: softMark},
		"new policy, untouched":    {state: strictNamespace, object: *injected, old: injected, constraints: soft, mark: softMark},
		"new policy, replaced":     {state: strictNamespace, old: injected, constraints: soft, mark: softMark},
		"new policy, rolled":       {state: strictNamespace, object: web{mark: softMark, constraints: soft, image: "v2"}, old: injected, constraints: strict, mark: strictMark},
		"replaced":                 {old: injected, constraints: soft, mark: softMark},
		"replaced when disabled":   {state: []string{namespaceWith("zonewarden.io/mode: disabled")}, old: injected, constraints: soft, mark: softMark},
		"the mark was dropped":     {object: web{constraints: soft}, old: injected, constraints: soft, mark: softMark},
		"relabelled":               {object: web{mark: softMark, constraints: soft, spread: "strict"}, old: injected, constraints: strict, mark: strictMark},
		"opted out":                {object: web{mark: softMark, constraints: soft, spread: "disabled"}, old: injected},
		"both, untouched":          {object: web{mark: softMark, constraints: soft + ", " + theirs}, old: &web{mark: softMark, constraints: soft + ", " + theirs}, constraints: soft + ", " + theirs, mark: softMark},
		"a mark of garbage":        {object: web{mark: `"}]:007:x,a:1`, constraints: theirs}, constraints: theirs},
	}
}

func TestSpread(t *testing.T) {
	for name, c := range spreadCases(t) {
		t.Run(name, func(t *testing.T) {
			asked := request{object: c.object.String(), fieldManager: c.manager}
			if c.old != nil {
				asked.old = c.old.String()
			}
			patched, response := newServer(t, c.config, c.state...).mutate(webhook.MutateDeploymentPath, asked)
			want := c.object
			want.constraints, want.mark = c.constraints, c.mark
			wanted := string(toJSON(t, want.String()))
			// Taking the mark out may leave an empty map, which the API server drops.
			if !jsonread.Same(strings.Replace(gjson.Get(patched, "@ugly").Raw, `"annotations":{},`, "", 1), wanted) {
				t.Errorf("got  %s\nwant %s", patched, wanted)
			}
			if unchanged := want == c.object; unchanged && response.Patch != nil {
				t.Errorf("a patch that changes nothing: %s", response.Patch)
			}
			if diff := gocmp.Diff(c.lines, lines(response)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestASelectorOnTheTemplateHashGetsNoMatchLabelKeys(t *testing.T) {
	object := strings.ReplaceAll(web{}.String(), "tier", "pod-template-hash")
	patched, _ := newServer(t, "").mutate(webhook.MutateDeploymentPath, request{object: object})
	if !strings.Contains(patched, "nodeTaintsPolicy") || strings.Contains(patched, "matchLabelKeys") {
		t.Errorf("got %s", patched)
	}
}

func TestSpreadIneffectiveCanDenyNewFaults(t *testing.T) {
	s, faulty := newServer(t, "rules: {spread-ineffective: deny}"), web{constraints: "{topologyKey: rack}"}.String()
	for old, want := range map[string]string{"": "deny spread-ineffective", faulty: "warn spread-ineffective"} {
		if _, response := s.mutate(webhook.MutateDeploymentPath, request{object: faulty, old: old}); brief(lines(response)) != want {
			t.Errorf("got %q, want %q", lines(response), want)
		}
	}
}
