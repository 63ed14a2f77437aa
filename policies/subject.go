package policies

import (
	"slices"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// ruleSubject is a DestinationRule with what several checks need to know about it.
type ruleSubject struct {
	object *destinationrule.Rule
	// old is nil except at admission. oldSubject is made from it when a denial first needs it.
	old        func() *destinationrule.Rule
	oldSubject *ruleSubject

	// concernsLocality is set when the rule mentions locality, or the Service or the mesh turns it on.
	concernsLocality bool
	// balanced is set when the rule has the balance label, or inherits one that will have an effect.
	balanced bool
	// spansClusters is set when the host may have endpoints in clusters that we cannot see.
	spansClusters bool
	// spec is what the user wrote. The balancer's weights are not theirs to answer for.
	spec *locality.Spec
	// written lists the blocks of spec that hold a localityLbSetting, and rows all their rows.
	// Both include settings that are off, as Istio validates those too.
	written []*locality.Block
	rows    []writtenRow
	// routes has an entry for each subset and port. distinct has the first of each pair of
	// loadBalancer and outlierDetection in which the rule has a part, so that a fault which many
	// subsets inherit is reported once.
	routes   []route
	distinct []*route
	// active has the routes that use locality and are in force.
	active []*route

	state    *cluster.View
	stale    bool
	host     string
	service  *cluster.Service
	standing cluster.Precedence
	// applies is set unless a rule elsewhere displaces this one.
	applies bool
	// merged is set when routes draw on a sibling rule.
	merged bool
	nodes  []locality.Caller
	// localities are those of the nodes and of the rule's own service.
	localities []locality.Locality
}

// route is where the traffic of one subset and port goes.
type route struct {
	*cluster.Route
	// endpoints are empty unless they are known and the rule decides how they are used.
	endpoints []locality.Endpoints
}

// hasOwnWeights reports whether traffic follows a rule's distribute, and not the mesh's.
func (p *route) hasOwnWeights() bool {
	return p.Routing.Mode == locality.Distribute && p.Routing.Source == locality.FromRule
}

func newRuleSubject(rule *destinationrule.Rule, old func() *destinationrule.Rule, state *cluster.View) *ruleSubject {
	s := &ruleSubject{object: rule, old: old, spec: rule.Written, state: state, stale: state.Stale()}
	s.concernsLocality = rule.ConcernsLocality()

	s.addRows()
	traffic := state.TrafficIfStored(rule)
	s.host, s.service, s.standing = traffic.Host, traffic.Service, traffic.Rules
	s.applies = slices.ContainsFunc(s.standing.Rules, rule.SameObject)
	s.merged = s.applies && len(s.standing.Rules) > 1
	s.addRoutes(traffic.Routes)
	if !s.stale {
		s.nodes = state.NodeCallers()
	}
	s.localities = make([]locality.Locality, len(s.nodes))
	for i := range s.nodes {
		s.localities[i] = s.nodes[i].Locality
	}
	s.spansClusters = state.SpansClusters(s.host)
	if s.service != nil {
		s.addService()
	}
	s.balanced = rule.Balanced() || s.inheritsBalance(traffic.Defaults)
	return s
}

func (s *ruleSubject) addRoutes(routes []cluster.Route) {
	s.routes = make([]route, len(routes))
	seen := map[[2]*locality.Block]bool{}
	for i := range routes {
		p := &s.routes[i]
		p.Route = &routes[i]
		if pair := [2]*locality.Block{p.BalancerFrom, p.OutlierFrom}; s.hasPartIn(p) && !seen[pair] {
			seen[pair] = true
			s.distinct = append(s.distinct, p)
		}
		if p.Routing.Mode != locality.Even && !p.Unused && s.inForce(p) {
			s.active = append(s.active, p)
			s.concernsLocality = true
		}
	}
}

func (s *ruleSubject) run(check *Check) findings {
	if check.onRule == nil || check.NeedsCluster && s.stale || !check.anyRule && !s.concernsLocality {
		return nil
	}
	found := check.onRule(s)
	if len(found) > 0 && s.balanced && !s.object.Balanced() {
		s.excuseInheritedLabel(check, found)
	}
	return found
}

// excuseInheritedLabel makes warnings of the faults that the rule would not have without a label
// that its author never wrote.
func (s *ruleSubject) excuseInheritedLabel(check *Check, found findings) {
	unlabelled := *s
	unlabelled.balanced = false
	own := countFaults(check.onRule(&unlabelled))
	for i := range found {
		if !own.excuse(found[i].Fault) {
			found[i].Severity = Warn
		}
	}
}

func (s *ruleSubject) runOnOld(check *Check) findings {
	if s.old == nil || s.old() == nil {
		return nil
	}
	if s.oldSubject == nil {
		s.oldSubject = newRuleSubject(s.old(), nil, s.state)
	}
	return s.oldSubject.run(check)
}

// certain is false where a finding may rest on a sibling rule that has changed since we saw it.
func (s *ruleSubject) certain(check *Check) bool {
	return check.shape || !s.stale || !s.merged
}

func (s *ruleSubject) ignoreAnnotation() string {
	return s.object.Annotations.Ignore
}

// newForHost reports whether this request first points the rule at its host. The objects that
// the rule refers to may then be later in the same apply.
func (s *ruleSubject) newForHost() bool {
	return s.old != nil && (s.old() == nil || s.old().Spec.Host != s.spec.Host)
}

// owns reports whether a block is of this rule and not of a sibling.
func (s *ruleSubject) owns(block *locality.Block) bool {
	return block != nil && block.Owner == s.spec
}

func (s *ruleSubject) hasPartIn(p *route) bool {
	return s.owns(p.BalancerFrom) || s.owns(p.OutlierFrom)
}

// effective lists the rule's blocks whose localityLbSetting some policy uses in a mode.
func (s *ruleSubject) effective(mode locality.Mode) []*locality.Block {
	var blocks []*locality.Block
	seen := map[*locality.Block]bool{}
	for _, p := range s.distinct {
		if p.Routing.Mode == mode && p.Setting() != nil && s.owns(p.BalancerFrom) && !seen[p.BalancerFrom] {
			seen[p.BalancerFrom] = true
			blocks = append(blocks, p.BalancerFrom)
		}
	}
	return blocks
}

// inForce reports whether the rule's own callers use a route, and the rule answers for it. Where
// no rule has a block for it, the Service or the mesh decides, and this rule could overrule them.
func (s *ruleSubject) inForce(p *route) bool {
	if !s.applies || s.spec.Policy != nil && !s.object.SameObject(s.standing.PolicyOwner()) {
		return false
	}
	return s.hasPartIn(p) || p.BalancerFrom == nil && p.OutlierFrom == nil
}

// askedFor reports whether someone has chosen locality for a route. It is false for the failover
// that outlierDetection brings unasked in a stock mesh.
func (s *ruleSubject) askedFor(p *route) bool {
	setting := &p.Routing.Setting
	return s.balanced || p.Routing.Source != locality.FromMesh || p.Routing.Mode == locality.ZoneAware ||
		len(setting.Distribute)+len(setting.Failover)+len(setting.Priority) > 0
}

// localityPath returns the field of this rule that turns locality on for a route, or else its host.
func (s *ruleSubject) localityPath(p *route) string {
	switch {
	case p.Setting() != nil && s.owns(p.BalancerFrom):
		return settingPath(p.BalancerFrom)
	case s.owns(p.OutlierFrom):
		return p.OutlierFrom.Place.String() + ".outlierDetection"
	case s.owns(p.BalancerFrom):
		return p.BalancerFrom.Place.String() + ".loadBalancer"
	default:
		return "spec.host"
	}
}

// mayBeRemote reports whether a pattern that matches nothing here may match in another cluster.
func (s *ruleSubject) mayBeRemote(pattern locality.Pattern) bool {
	return s.spansClusters && !pattern.MatchesAny(s.localities)
}

func isOff(setting *locality.Setting) bool {
	return setting != nil && setting.Off
}

// of returns a scope as the end of a phrase, and is empty for the rule's default.
func of(scope locality.Scope) string {
	if scope == (locality.Scope{}) {
		return ""
	}
	return " of " + scope.String()
}
