// Package generate prints the rules that the balance label would create.
package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/zonewarden/zonewarden/balancer/generate"
	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/cli"
	"github.com/zonewarden/zonewarden/internal/keys"
	"github.com/zonewarden/zonewarden/internal/terminal"
)

// Command returns `zonewarden generate`.
func Command() *cobra.Command {
	command := &cobra.Command{
		Use:   "generate [SERVICE...]",
		Short: "Print the DestinationRules that the balance label would create",
		Long: `Print a balanced DestinationRule for each Service that has none, to keep in git. It has the settings that
the Service gets from a wildcard rule today. It reads the cluster, or with -f only files. Services that
get no rule are listed on standard error, with the reason.`,
		Example: `  zonewarden generate -n shop > rules.yaml
  zonewarden generate reviews ratings.shop
  zonewarden generate -f manifests/`,
	}
	var sourcing cli.SourceFlags
	sourcing.Register(command, "lay the files over the cluster's state", "namespace of the Services")
	files := command.Flags().StringArrayP("filename", "f", nil, "file or folder to read, or - for stdin; may be repeated")
	all := command.Flags().BoolP("all-namespaces", "A", false, "take the Services of every namespace")
	command.RunE = func(_ *cobra.Command, names []string) error {
		sources, configuration, err := sourcing.Resolve(command, *files)
		if err != nil {
			return err
		}
		view := configuration.NewView()
		// Files that name their namespaces are taken whole, as kubectl apply would.
		everywhere := *all || sources.Cluster == nil && sourcing.Namespace() == ""
		hosts, err := load(command.Context(), view, sources, names, everywhere)
		if err != nil {
			return err
		}
		p := &planner.Planner{View: view, Config: configuration.Balancer, Policies: &configuration.Config}
		printed, err := printRules(command, p, hosts)
		if err == nil && printed < len(names) {
			return cli.ErrFindings
		}
		return err
	}
	return command
}

// load fills the view, and returns the Services that were asked for.
func load(ctx context.Context, view *cluster.View, sources snapshot.Sources, names []string, everywhere bool) (
	[]cluster.Host, error,
) {
	var named []cluster.Host
	namespaces := []string{view.RootNamespace()}
	for _, name := range names {
		service, rest, _ := strings.Cut(name, ".")
		namespace, _, _ := strings.Cut(rest, ".")
		namespace = cmp.Or(namespace, sources.Namespace)
		named = append(named, cluster.Host{Name: view.Expand(service, namespace), Namespace: namespace})
		namespaces = append(namespaces, namespace)
	}
	read, err := snapshot.Take(ctx, view, sources, namespaces...)
	if err != nil {
		return nil, err
	}
	if err := complete(read, append(namespaces, sources.Namespace), everywhere); err != nil {
		return nil, err
	}
	services := slices.DeleteFunc(view.Hosts(), func(host cluster.Host) bool {
		service, isService := view.ServiceHost(host.Name)
		return !isService || service != host
	})
	for i, host := range named {
		if !slices.Contains(services, host) {
			return nil, fmt.Errorf("found no Service %q in namespace %q", names[i], host.Namespace)
		}
	}
	if len(named) > 0 {
		return named, nil
	}
	services = slices.DeleteFunc(services, func(host cluster.Host) bool {
		return !everywhere && host.Namespace != sources.Namespace
	})
	if len(services) == 0 && everywhere {
		return nil, errors.New("found no Service")
	} else if len(services) == 0 {
		return nil, fmt.Errorf("found no Service in namespace %q", sources.Namespace)
	}
	return services, nil
}

// complete fails if a rule may have been missed. Ours would displace it, and with it such settings as mutual TLS.
func complete(read *snapshot.Snapshot, namespaces []string, everywhere bool) error {
	if len(read.Problems) > 0 {
		return errors.New(read.Problems[0].String())
	}
	for _, kind := range []cluster.Kind{cluster.DestinationRules, cluster.Services} {
		gap, found := read.Gap(kind)
		unread := func(namespace string) bool { return !slices.Contains(gap.ReadIn, namespace) }
		needed := namespaces[1:]
		if kind == cluster.DestinationRules {
			needed = append(slices.Clone(needed), read.View.RootNamespace())
		}
		if found && (everywhere || slices.ContainsFunc(needed, unread)) {
			return fmt.Errorf("%s, so a generated rule could drop settings that apply today", read.Forbidden(gap))
		}
	}
	return nil
}

func printRules(command *cobra.Command, p *planner.Planner, hosts []cluster.Host) (printed int, err error) {
	for _, host := range hosts {
		name, _, _ := strings.Cut(host.Name, ".")
		result := generate.For(p, host)
		if reason := whyNone(result); reason != "" {
			command.PrintErrln(terminal.Escape(fmt.Sprintf("No rule for %s/%s: %s", host.Namespace, name, reason)))
			continue
		}
		// In git the rule is the user's, so it goes beside its Service and has no mark of ours.
		manifest, err := generate.Manifest(metav1.ObjectMeta{
			Namespace: host.Namespace, Name: name + "-balance", Labels: map[string]string{keys.Balance: "enabled"},
		}, result.Rule.WrittenJSON)
		if err == nil {
			manifest, err = yaml.JSONToYAML(manifest)
		}
		if err == nil {
			_, err = fmt.Fprintf(command.OutOrStdout(), "---\n%s", manifest)
		}
		if err != nil {
			return printed, err
		}
		printed++
	}
	return printed, nil
}

func whyNone(result generate.Result) string {
	switch {
	case result.Blocked != nil:
		return result.Blocked.Message
	case !result.Generated:
		return fmt.Sprintf("it has DestinationRule %s, which the balance label would reach.", cluster.KeyOf(result.Rule))
	default:
		return ""
	}
}
