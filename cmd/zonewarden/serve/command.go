package serve

import (
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	_ "golang.org/x/crypto/x509roots/fallback" // The image has no root certificates for an https Prometheus.
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/cli"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
)

// Command returns `zonewarden serve`.
func Command() *cobra.Command {
	var options Options
	var configPath, kubeconfig string
	var offline bool
	var level slog.Level
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the webhooks, the audit and the balancer",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if options.Config, err = config.Load(configPath); err != nil {
				return err
			}
			if !offline {
				if options.API, err = cli.OwnClusterConfig(kubeconfig, ""); err != nil {
					return err
				}
			}
			handler := slog.NewJSONHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: level})
			slog.SetDefault(slog.New(handler))
			log.SetLogger(logr.FromSlogHandler(handler))
			klog.SetLogger(logr.FromSlogHandler(handler))
			return Run(command.Context(), options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&configPath, "config", "", "configuration file")
	flags.StringVar(&kubeconfig, "kubeconfig", "", "kubeconfig file; by default the usual one, or the pod's own")
	flags.StringVar(&options.CertDir, "cert-dir", "", "folder with tls.crt and tls.key; by default, our own CA")
	flags.StringVar(&options.WebhookAddr, "webhook-addr", ":10250", "address of the webhooks")
	flags.StringVar(&options.MetricsAddr, "metrics-addr", ":8080", "address of /metrics, or 0 for none")
	flags.StringVar(&options.HealthAddr, "health-addr", ":8081", "address of /healthz and /readyz, or 0 for none")
	flags.TextVar(&level, "log-level", slog.LevelInfo, "mildest `level` to log: debug, info or error")
	flags.BoolVar(&offline, "offline", false, "serve the webhooks with no cluster")
	command.MarkFlagsMutuallyExclusive("offline", "kubeconfig")
	return command
}
