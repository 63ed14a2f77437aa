// Package release takes out of a cluster all that Zonewarden wrote.
package release

import (
	"errors"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/cli"
	"github.com/zonewarden/zonewarden/controllers/placement"
	"github.com/zonewarden/zonewarden/internal/terminal"
)

// Command returns `zonewarden release`.
func Command() *cobra.Command {
	var kubeconfig, context string
	var resume bool
	command := &cobra.Command{
		Use:   "release",
		Short: "Pause the balancer and take all that it wrote out of the cluster",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			api, err := cli.OwnClusterConfig(kubeconfig, context)
			if err != nil {
				return err
			}
			client, err := kubernetes.NewForConfig(api)
			if err != nil {
				return err
			}
			ctx := command.Context()
			command.SetOut(command.OutOrStdout())
			outcome := "No rule holds the balancer's weights. `zonewarden release --resume` starts it again."
			if resume {
				outcome = "The balancer has resumed."
				err = setReleased(ctx, client, "null")
			} else {
				err = release(ctx, api, client, func(rule *rule) {
					verb := "Released"
					if cluster.Generated(rule) {
						verb = "Deleted the generated"
					}
					command.Println(verb, "DestinationRule", cluster.KeyOf(rule))
				})
				err = errors.Join(err, releasePods(command, client))
			}
			if err == nil {
				command.Println(outcome)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&kubeconfig, "kubeconfig", "", "kubeconfig file (default: the usual one, or the pod's account)")
	flags.StringVar(&context, "context", "", "kubeconfig context")
	flags.BoolVar(&resume, "resume", false, "end the pause instead")
	return command
}

// releasePods comes after the pause. A cost that stays is harmless and goes with its pod, so a refusal,
// as with spread.placement off, must not stop an uninstall.
func releasePods(command *cobra.Command, client kubernetes.Interface) error {
	released, err := placement.Release(command.Context(), client.CoreV1())
	if released > 0 {
		command.Println("Took the deletion cost off", terminal.Count(released, "pod")+".")
	}
	if apierrors.IsForbidden(err) {
		command.Println("Some pods keep their deletion cost until they are replaced:", err)
		return nil
	}
	return err
}
