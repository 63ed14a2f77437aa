package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/internal/terminal"
)

// advice is one thing to do, for all the services that need it.
type advice struct {
	text string
	// command may be empty.
	command string
}

// advice sums up the services' next steps, the most valuable first.
func (r *Report) advice() []advice {
	var list []advice
	if label, found := r.labelAdvice(); found {
		if !r.Installed && r.Window != "" {
			list = append(list, advice{text: "Install Zonewarden, with balancer.prometheus.url set."})
		} else if !r.Installed {
			list = append(list, advice{text: "Install Zonewarden."})
		}
		list = append(list, label)
	}
	list = append(list, r.fixAdvice()...)
	if behind := r.withAction(Configure); len(behind) > 0 {
		list = append(list, advice{text: listed(titlesOf(behind)) + ": " + behind[0].Next.Detail})
	}
	misplaced := r.where(func(s *Service) bool {
		return s.BalancedCrossZonePercent != nil && s.PlacedCrossZonePercent != nil &&
			*s.BalancedCrossZonePercent-*s.PlacedCrossZonePercent >= 100*worthwhile
	})
	if len(misplaced) > 0 {
		text := fmt.Sprintf("Move the pods of %s to their callers%s: label their workloads %s=demand.",
			listed(misplaced), worth(r.Totals.placement()), keys.Spread)
		list = append(list, advice{text: text})
	}
	return list
}

func (r *Report) labelAdvice() (advice, bool) {
	const mostNamespaces = 3
	services := r.withAction(Label)
	// The services are in order, so a namespace ranks by its saving, or else by its best service.
	savings, first := map[string]float64{}, map[string]int{}
	for i, service := range slices.Backward(services) {
		first[service.Namespace] = i
		savings[service.Namespace] += service.saving()
	}
	namespaces := slices.SortedFunc(maps.Keys(savings), func(a, b string) int {
		return cmp.Or(cmp.Compare(savings[b], savings[a]), cmp.Compare(first[a], first[b]))
	})
	text := "Label the namespaces of " + listed(titlesOf(services))
	if len(namespaces) > mostNamespaces {
		text = fmt.Sprintf("Label %d namespaces, and start with these", len(namespaces))
		namespaces = namespaces[:mostNamespaces]
	}
	saving := 0.0
	for _, namespace := range namespaces {
		saving += savings[namespace]
	}
	command := "kubectl label namespace " + strings.Join(namespaces, " ") + " " + keys.Balance + "=enabled"
	return advice{text + worth(saving) + ":", command}, len(services) > 0
}

// fixAdvice has one item for the services that are blocked in the same way.
func (r *Report) fixAdvice() (list []advice) {
	const most = 3
	for rest := r.withAction(Fix); len(rest) > 0; {
		if len(list) == most {
			return append(list, advice{text: "Unblock " + listed(titlesOf(rest)) + ". -o html says how."})
		}
		var alike, others []*Service
		saving := 0.0
		for _, service := range rest {
			if service.Next == rest[0].Next {
				alike, saving = append(alike, service), saving+service.blocked()
			} else {
				others = append(others, service)
			}
		}
		list = append(list, advice{text: "Unblock " + listed(titlesOf(alike)) + worth(saving) + ". " + alike[0].Next.Detail})
		rest = others
	}
	return list
}

func worth(saving float64) string {
	if saving <= 0 {
		return ""
	}
	return " (" + money(saving) + " a month)"
}

func (r *Report) withAction(action Action) []*Service {
	var services []*Service
	for i := range r.Services {
		if r.Services[i].Next.Action == action {
			services = append(services, &r.Services[i])
		}
	}
	return services
}

func titlesOf(services []*Service) []string {
	titles := make([]string, len(services))
	for i, service := range services {
		titles[i] = service.title()
	}
	return titles
}

func (b *Bill) saving() float64    { return cmp.Or(b, &Bill{}).MonthlySaving }
func (b *Bill) placement() float64 { return cmp.Or(b, &Bill{}).MonthlyPlacementSaving }
func (b *Bill) blocked() float64   { return cmp.Or(b, &Bill{}).MonthlyBlockedSaving }

// exposure is a kind of weakness, and the services that have it.
type exposure struct {
	title    string
	services []string
}

// exposures lists the services that are down, or one step from it.
func (r *Report) exposures() []exposure {
	all := []exposure{
		{"No ready pod", r.where(func(s *Service) bool { return s.pods() == 0 })},
		{"Failing calls now", r.where(func(s *Service) bool { return s.pods() > 0 && s.FailedPercent > 0 })},
		{"A pod at 1.5x or more", r.where(func(s *Service) bool { return s.HottestLoad >= 1.5 })},
		{"Only one zone", r.where(func(s *Service) bool { return len(s.ReadyPods) == 1 && len(s.FailsWithout) == 1 })},
	}
	return slices.DeleteFunc(all, func(e exposure) bool { return len(e.services) == 0 })
}

func (z *Zone) verdict() string {
	if len(z.Failures) == 0 {
		return "no call fails"
	}
	return "calls to " + terminal.Count(len(z.Failures), "service") + " fail"
}

func (z *Zone) drainNote() string {
	return terminal.ShortZone(z.Zone) + " is drained for " + terminal.Count(z.DrainedServices, "service") + "."
}
