package explain

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// maxAliases ends a loop of ExternalName Services.
const maxAliases = 10

// namespaces lists those in which the answer's objects may be.
func (q *Question) namespaces() []string {
	namespaces := []string{q.Caller.Namespace, q.IstioNamespace}
	name, _, _ := strings.Cut(q.Host, ":")
	if labels := strings.Split(name, "."); len(labels) == 2 || len(labels) > 2 && labels[2] == "svc" {
		namespaces = append(namespaces, labels[1])
	}
	return namespaces
}

func (q *inquiry) findService() error {
	if name, port, err := net.SplitHostPort(q.Host); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || q.Scope.Port != 0 && uint64(q.Scope.Port) != number {
			return fmt.Errorf("%s needs a port number that agrees with --port", jsonread.Quote(q.Host))
		}
		q.Host, q.Scope.Port = name, uint32(number)
	}
	host := q.view.Expand(strings.ToLower(strings.TrimSuffix(q.Host, ".")), q.Namespace)
	if q.service = q.lookUp(host); q.service == nil {
		host = cmp.Or(q.view.LongForm(host, q.Caller.Namespace), host)
		q.service = q.lookUp(host)
	}
	if q.service == nil {
		return fmt.Errorf("found no Service or ServiceEntry for %s that the namespace %s can see", jsonread.Quote(host), jsonread.Quote(q.Caller.Namespace))
	}
	for hops := 0; q.service.Resolution == cluster.Alias && hops < maxAliases; hops++ {
		target := q.lookUp(q.service.AliasOf)
		if target == nil || target.Key == q.service.Key && target.Kind == q.service.Kind {
			break
		}
		q.note("%s is an ExternalName Service. Istio treats it as another name for %s, so a rule for the first has no effect.", host, q.service.AliasOf)
		host, q.service = q.service.AliasOf, target
	}
	q.answer.Host, q.answer.Caller = host, Caller(q.Caller)
	q.answer.Service = Service{string(q.service.Kind), q.service.Namespace, q.service.Name, string(q.service.Resolution)}
	return nil
}

// lookUp also finds a ServiceEntry whose wildcard covers the host.
func (q *inquiry) lookUp(host string) *cluster.Service {
	service := q.view.Service(host, q.Caller.Namespace)
	for more := true; service == nil && more; {
		if _, host, more = strings.Cut(host, "."); more {
			service = q.view.Service("*."+host, q.Caller.Namespace)
		}
	}
	return service
}

func (q *inquiry) findPolicy() error {
	ports := q.service.Ports
	if q.Scope.Port != 0 && len(ports) > 0 && !slices.Contains(ports, q.Scope.Port) {
		return fmt.Errorf("%s has no port %d; its ports are %v", jsonread.Quote(q.answer.Host), q.Scope.Port, ports)
	}
	if q.Scope.Port == 0 && len(ports) > 0 {
		// A port with no entry of its own is the most typical.
		q.Scope.Port = ports[max(0, slices.IndexFunc(ports, func(port uint32) bool {
			policy, _ := q.spec.PolicyFor(locality.Scope{Subset: q.Scope.Subset, Port: port})
			return policy.Scope.Port == 0
		}))]
	}
	var found bool
	if q.policy, found = q.spec.PolicyFor(q.Scope); !found {
		var names []string
		for _, subset := range q.spec.Subsets {
			names = append(names, subset.Name)
		}
		return fmt.Errorf("no rule for %s has a subset %s; the subsets are %.50q", jsonread.Quote(q.answer.Host), jsonread.Quote(q.Scope.Subset), names)
	}
	q.answer.Scope = q.Scope
	return nil
}

// bypass says why no locality setting picks the endpoint, or returns "".
func (q *inquiry) bypass() string {
	switch resolution := q.service.Resolution; {
	case resolution == cluster.Alias:
		return "this ExternalName Service points at " + q.service.AliasOf + ", where Istio knows no endpoints, so no rule applies"
	case resolution == cluster.Headless && q.service.Kind == cluster.Services:
		return "the Service is headless, so the caller picks a pod through DNS and Istio ignores every locality setting"
	case resolution == cluster.Headless:
		return "the entry's resolution is NONE, so the caller picks the address and Istio ignores every locality setting"
	case q.policy.Balancer().Passthrough:
		return "PASSTHROUGH sends each call to the address that the caller asked for, so Istio picks no endpoint"
	case resolution == cluster.DNS && len(q.service.Endpoints(0, nil)) == 0:
		return "the entry lists no endpoints, so calls go to whatever DNS returns for the host, in no known locality"
	default:
		return ""
	}
}

// survivors empties the groups in the localities that are to fail.
func (q *inquiry) survivors(endpoints []locality.Endpoints) ([]locality.Endpoints, error) {
	known := localitiesOf(q.view.NodeCallers(), endpoints)
	endpoints = slices.Clone(endpoints)
	for _, name := range q.Fail {
		pattern := locality.Pattern(name)
		failed := func(at locality.Locality) bool {
			return pattern.Validate() == nil && (pattern.Matches(at) || name == at.Zone)
		}
		if !slices.ContainsFunc(known, failed) {
			return nil, fmt.Errorf("--fail %s matches no locality; they are %q", jsonread.Quote(name), known)
		}
		for i := range endpoints {
			if failed(endpoints[i].Locality) {
				endpoints[i].Ready, endpoints[i].Unready = 0, 0
			}
		}
	}
	q.answer.Failed = q.Fail
	return endpoints, nil
}
