// Package istiod runs Istio's control plane on loopback, and asks it what it tells proxies and
// which rules it accepts.
package istiod

import (
	"context"
	"fmt"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

// Namespace is the mesh's root namespace. Its ConfigMap "istio" holds the mesh's configuration.
const Namespace = "istio-system"

// maxAnswerBytes has room for the clusters of thousands of services.
const maxAnswerBytes = 256 << 20

// Server is a running istiod.
type Server struct {
	// XDSAddress serves ADS in plain text.
	XDSAddress string
	// MetricsAddress serves what a real pod serves on port 15014.
	MetricsAddress string

	httpURL    string
	process    *controlplane.Process
	connection *grpc.ClientConn
}

// Start returns once istiod has read the cluster. extraEnv holds further variables, as NAME=value.
func Start(ctx context.Context, cluster *controlplane.Cluster, extraEnv ...string) (*Server, error) {
	path, err := controlplane.Tool("pilot-discovery")
	if err != nil {
		return nil, err
	}
	httpAddress, err := controlplane.FreeAddress()
	if err != nil {
		return nil, err
	}
	s := &Server{httpURL: "http://" + httpAddress}
	if s.MetricsAddress, err = controlplane.FreeAddress(); err != nil {
		return nil, err
	}
	if s.XDSAddress, err = controlplane.FreeAddress(); err != nil {
		return nil, err
	}
	s.connection, err = grpc.NewClient(s.XDSAddress, grpc.WithNoProxy(),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswerBytes)))
	if err != nil {
		return nil, err
	}
	// Any listener that is not named here binds every interface.
	args := []string{
		"discovery", "--kubeconfig=" + cluster.Kubeconfig, "--grpcAddr=" + s.XDSAddress, "--httpAddr=" + httpAddress,
		"--monitoringAddr=" + s.MetricsAddress, "--httpsAddr=", "--secureGRPCAddr=", "--ctrlz_address=127.0.0.1", "--ctrlz_port=0",
		"--log_output_level=default:warn",
	}
	env := []string{
		"POD_NAMESPACE=" + Namespace, "ENABLE_CA_SERVER=false", "PILOT_CERT_PROVIDER=none", "INJECT_ENABLED=false",
		"INJECTION_WEBHOOK_CONFIG_NAME=", "VALIDATION_WEBHOOK_CONFIG_NAME=", "ENABLE_LEADER_ELECTION=false",
		"PILOT_ENABLE_GATEWAY_API=false", "REVISION=default",
		// Each question is a new connection, and by default istiod takes only a few dozen a second.
		"PILOT_MAX_REQUESTS_PER_SECOND=10000",
	}
	if s.process, err = controlplane.StartProcess(cluster.Dir, path, args, append(env, extraEnv...)); err != nil {
		return nil, err
	}
	if err := s.process.WaitUntil(ctx, func() error { return s.ready(ctx) }); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) ready(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.httpURL+"/ready", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("istiod's /ready answers %s", response.Status)
	}
	return nil
}

// Stop ends istiod.
func (s *Server) Stop() {
	_ = s.connection.Close()
	s.process.Kill()
}

// Logs returns what istiod has logged.
func (s *Server) Logs() string {
	return s.process.Logs()
}
