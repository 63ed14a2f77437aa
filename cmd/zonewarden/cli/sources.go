// Package cli holds what the commands share: kubectl's flags, the version and the exit status.
package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/internal/startup"
)

// SourceFlags are those that check and explain share.
type SourceFlags struct {
	Cluster                bool
	configFile, kubeconfig string
	overrides              clientcmd.ConfigOverrides
}

// clusterOnlyFlags mean nothing to a command that reads only files.
var clusterOnlyFlags = []string{"kubeconfig", "context", "as", "as-group", "request-timeout", "all-namespaces"}

// Register adds the flags to a command.
func (f *SourceFlags) Register(command *cobra.Command, clusterUsage, namespaceUsage string) {
	flags := command.Flags()
	flags.BoolVar(&f.Cluster, "cluster", false, clusterUsage)
	flags.StringVarP(&f.overrides.Context.Namespace, "namespace", "n", "", namespaceUsage)
	f.RegisterCluster(command)
}

// RegisterCluster adds the flags of a command that always acts on a whole cluster.
func (f *SourceFlags) RegisterCluster(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.configFile, "config", "", "configuration file, as for serve")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig file, instead of $KUBECONFIG or ~/.kube/config")
	flags.StringVar(&f.overrides.CurrentContext, "context", "", "kubeconfig context to use")
	flags.StringVar(&f.overrides.AuthInfo.Impersonate, "as", "", "user to impersonate")
	flags.StringArrayVar(&f.overrides.AuthInfo.ImpersonateGroups, "as-group", nil, "group to impersonate; may be repeated")
	flags.StringVar(&f.overrides.Timeout, "request-timeout", "1m", "how long to wait for each answer of the API server")
}

// Resolve reads a kubeconfig only with --cluster, or when there are no paths.
func (f *SourceFlags) Resolve(command *cobra.Command, paths []string) (snapshot.Sources, config.Config, error) {
	if len(paths) > 0 {
		// Parsing YAML makes much garbage and keeps little, so go on collecting seldom while the heap is small.
		debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), 1<<30))
	} else {
		startup.RestoreGC()
	}
	namespace := cmp.Or(f.Namespace(), metav1.NamespaceDefault)
	sources := snapshot.Sources{Paths: paths, Stdin: command.InOrStdin(), Namespace: namespace}
	if len(validation.IsDNS1123Label(sources.Namespace)) > 0 {
		return sources, config.Config{}, fmt.Errorf("%q is not the name of a namespace", sources.Namespace)
	}
	configuration, err := config.Load(f.configFile)
	if err != nil {
		return sources, configuration, err
	}
	if !f.Cluster && len(paths) > 0 {
		if at := slices.IndexFunc(clusterOnlyFlags, command.Flags().Changed); at >= 0 {
			err = fmt.Errorf("--%s has no effect on files alone; add --cluster", clusterOnlyFlags[at])
		}
		return sources, configuration, err
	}
	loading := clientcmd.NewDefaultClientConfigLoadingRules()
	loading.ExplicitPath = f.kubeconfig
	client := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, &f.overrides)
	sources.Cluster, err = client.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = fmt.Errorf("found no kubeconfig for %s to use; give --kubeconfig, or set KUBECONFIG", command.Name())
	} else if err == nil {
		sources.Namespace, _, err = client.Namespace()
	}
	return sources, configuration, err
}

// Namespace returns the value of -n, which is empty if it was not given.
func (f *SourceFlags) Namespace() string {
	return f.overrides.Context.Namespace
}
