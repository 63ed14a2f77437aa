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
)

// maxAliases ends a loop of ExternalName Services.
const maxAliases = 10

// namespaces lists those in which the answer's objects may be.
func (q *Question) namespaces() []string {
	namespaces := []string{q.Caller.Namespace, q.Config.Istio.Namespace}
	name, _, _ := strings.Cut(q.Host, ":")
	labels := strings.Split(name, ".")
	if len(labels) == 2 || len(labels) > 2 && labels[2] == "svc" {
		namespaces = append(namespaces, labels[1])
	}
	return namespaces
}

func (q *explainer) findService() error {
	if name, port, err := net.SplitHostPort(q.Host); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || q.Scope.Port != 0 && uint64(q.Scope.Port) != number {
			return fmt.Errorf("%s needs a port number that agrees with --port", jsonread.Quote(q.Host))
		}
		q.Host, q.Scope.Port = name, uint32(number)
	}
	host := q.view.Expand(strings.ToLower(strings.TrimSuffix(q.Host, ".")), q.Namespace)
	traffic := q.view.Traffic(host, q.Caller)
	if traffic.Service == nil {
		traffic = q.view.Traffic(cmp.Or(q.view.LongForm(host, q.Caller.Namespace), host), q.Caller)
	}
	if traffic.Service == nil {
		return q.notFound(traffic.Host)
	}
	for hops := 0; traffic.Service.Resolution == cluster.Alias && hops < maxAliases; hops++ {
		target := q.view.Traffic(traffic.Service.AliasOf, q.Caller)
		if target.Service == nil || target.Host == traffic.Host {
			break
		}
		q.note("%s is an ExternalName Service. Istio treats it as another name for %s, "+
			"so a rule for the first has no effect.", traffic.Host, target.Host)
		traffic = target
	}
	service := traffic.Service
	q.traffic, q.answer.Host = traffic, traffic.Host
	q.answer.Caller = Caller{q.Caller.Namespace, q.Caller.Labels, q.view.Ambient(q.Caller)}
	q.answer.Service = Service{string(service.Kind), service.Namespace, service.Name, string(service.Resolution)}
	return nil
}

func (q *explainer) notFound(host string) error {
	err := fmt.Errorf("found no Service or ServiceEntry for %q that the namespace %q can see", host, q.Caller.Namespace)
	if other := q.view.Elsewhere(host, q.Caller.Namespace); other != "" {
		return fmt.Errorf("%w; did you mean %s?", err, other)
	}
	return err
}

func (q *explainer) findRoute() error {
	q.asked = q.Scope
	ports := q.traffic.Service.Ports
	if q.Scope.Port != 0 && len(ports) > 0 && !slices.Contains(ports, q.Scope.Port) {
		return fmt.Errorf("%s has no port %d; its ports are %v", jsonread.Quote(q.answer.Host), q.Scope.Port, ports)
	}
	if q.Scope.Port == 0 && len(ports) > 0 {
		q.Scope.Port = q.traffic.UsualPort(q.Scope.Subset)
	}
	route, found := q.traffic.Route(q.Scope)
	if !found {
		var names []string
		for _, subset := range q.traffic.Rules.Spec().Subsets {
			names = append(names, subset.Name)
		}
		return fmt.Errorf("no rule for %q has a subset %q; the subsets are %.50q", q.answer.Host, q.Scope.Subset, names)
	}
	q.route, q.answer.Scope = route, q.Scope
	return nil
}

// bypass says why no locality setting picks the endpoint, or returns "".
func (q *explainer) bypass() string {
	switch resolution := q.traffic.Service.Resolution; {
	case resolution == cluster.Alias:
		return "this ExternalName Service points at " + q.traffic.Service.AliasOf +
			", where Istio knows no endpoints, so no rule applies"
	case resolution == cluster.Headless && q.traffic.Service.Kind == cluster.Services:
		return "the Service is headless, so the caller picks a pod through DNS and Istio ignores every locality setting"
	case resolution == cluster.Headless:
		return "the entry's resolution is NONE, so the caller picks the address and Istio ignores every locality setting"
	case q.route.Balancer().Passthrough:
		return "PASSTHROUGH sends each call to the address that the caller asked for, so Istio picks no endpoint"
	case resolution == cluster.DNS && len(q.traffic.Service.Endpoints(0, nil)) == 0:
		return "the entry lists no endpoints, so calls go to whatever DNS returns for the host, in no known locality"
	default:
		return ""
	}
}
