package cli

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// OwnClusterConfig is for the commands that also run in a pod.
func OwnClusterConfig(kubeconfig, context string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: context}
	api, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if err != nil {
		return nil, err
	}
	// Our own worker counts bound the load, and the API server's fair queuing does the rest.
	api.QPS, api.WarningHandler = -1, rest.NoWarnings{}
	// Inside a cluster, compressing a large list costs the API server more than sending it.
	api.DisableCompression = true
	return api, nil
}
