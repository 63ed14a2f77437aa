package drain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	"k8s.io/client-go/rest"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/internal/terminal"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// zone is a zone, or a whole region, as the drain annotation spells it.
type zone = destinationrule.Drained

// drainer is one run of the command.
type drainer struct {
	options
	api    *rest.Config
	config *config.Config
	store  store
	out    io.Writer
}

func newDrainer(api *rest.Config, configuration *config.Config, o options, out io.Writer) (*drainer, error) {
	client, err := admissionclient.NewForConfig(api)
	if err != nil {
		return nil, err
	}
	return &drainer{o, api, configuration, store{client.MutatingWebhookConfigurations()}, out}, nil
}

func (d *drainer) say(format string, args ...any) {
	fmt.Fprintln(d.out, terminal.Escape(fmt.Sprintf(format, args...)))
}

func (d *drainer) drain(ctx context.Context, name string) error {
	view, rates, err := d.load(ctx)
	if err != nil {
		return err
	}
	known := zonesOf(view)
	target, err := resolve(name, known)
	if err != nil {
		return err
	}
	// Two people may drain the last two zones at once, so the check runs again on what the write replaces.
	add := func(drains []zone) ([]zone, error) {
		if !slices.Contains(drains, target) {
			drains = append(slices.Clip(drains), target)
		}
		return drains, leavesAZone(drains, target, known)
	}
	if _, err := add(view.Drains()); err != nil {
		return err
	}
	forecast := newForecast(view, d.config, rates, target)
	forecast.write(d.out, d.top)
	if d.dryRun {
		d.say("Nothing was changed, because of --dry-run.")
		return nil
	}
	if view.Installation().Released {
		return errors.New("`zonewarden release` has paused the balancer; run it with --resume first")
	}
	if err := d.store.change(ctx, add); err != nil {
		return err
	}
	if err := d.await(ctx, forecast.goals); err != nil {
		return fmt.Errorf("the drain of %s is recorded, but %w", target, err)
	}
	d.say("Drained %s for %s. To end it: zonewarden drain --undo '%[1]s'", target, countRules(forecast.goals))
	return nil
}

// undo ends the named drains, or all.
func (d *drainer) undo(ctx context.Context, names ...string) error {
	view, _, err := d.load(ctx)
	if err != nil {
		return err
	}
	ending := view.Drains()
	if len(names) > 0 {
		if ending, err = drainsNamed(names[0], view); err != nil {
			return err
		}
	}
	switch {
	case len(ending) == 0:
		d.say("There is no such drain to end.")
		return d.list(ctx)
	case d.dryRun:
		d.say("Would end the drain of %s.", join(ending))
		return nil
	}
	remove := func(drains []zone) ([]zone, error) {
		return slices.DeleteFunc(drains, func(each zone) bool { return slices.Contains(ending, each) }), nil
	}
	if err := d.store.change(ctx, remove); err != nil {
		return err
	}
	if err := d.store.readInto(ctx, view); err != nil {
		return err
	}
	goals := returnGoals(view, d.config, ending)
	if err := d.await(ctx, goals); err != nil {
		return fmt.Errorf("the drain of %s has ended, but %w", join(ending), err)
	}
	d.say("Ended the drain of %s. Traffic is back for %s.", join(ending), countRules(goals))
	return nil
}

var neededKinds = []cluster.Kind{
	cluster.Nodes, cluster.Pods, cluster.Services, cluster.EndpointSlices, cluster.DestinationRules,
}

// load reads the cluster, and the balanced services' request rates if there is a Prometheus to ask.
func (d *drainer) load(ctx context.Context) (*cluster.View, ratesByHost, error) {
	client, err := d.prometheus.Client(d.config.Balancer.Prometheus)
	if err != nil {
		return nil, nil, err
	}
	taken, err := snapshot.Take(ctx, d.config.NewView(), snapshot.Sources{Cluster: d.api})
	if err != nil {
		return nil, nil, err
	}
	for _, kind := range neededKinds {
		if gap, found := taken.Gap(kind); found {
			return nil, nil, fmt.Errorf("%s, so the effect of a drain cannot be told", taken.Forbidden(gap))
		}
	}
	if client == nil {
		return taken.View, nil, nil
	}
	live.AskPrometheus(ctx, taken.View, client)
	rates, err := demand.Measure(ctx, client, taken.View, taken.View.ManagedHosts())
	return taken.View, rates, err
}

// list prints the cluster's drains, and those that single rules ask for.
func (d *drainer) list(ctx context.Context) error {
	view := d.config.NewView()
	if err := d.store.readInto(ctx, view); err != nil {
		return err
	}
	rules, err := live.Rules(ctx, d.api)
	if err != nil {
		return err
	}
	rows := [][]terminal.Cell{textRow(terminal.Bold, "ZONE", "DRAINED FOR", "BY")}
	for _, drained := range view.Drains() {
		rows = append(rows, textRow("", string(drained), "every balanced service", "zonewarden drain"))
	}
	for _, rule := range rules {
		// Only a rule that the balancer keeps has its mark.
		if asked, _ := rule.Options(); len(asked.Drain) > 0 && rule.Annotations.Weights != "" {
			rows = append(rows, textRow("", join(asked.Drain), cluster.KeyOf(rule).String(), "the annotation "+keys.Drain))
		}
	}
	if len(rows) == 1 {
		d.say("No zone is drained.")
		return nil
	}
	_, err = io.WriteString(d.out, terminal.PaletteFor(d.out).Table(rows))
	return err
}
