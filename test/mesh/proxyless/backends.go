// Package proxyless sends real requests through grpc-go's xDS client, which routes them by what
// istiod tells it, to loopback servers that stand in for pods.
package proxyless

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"

	"google.golang.org/grpc"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
)

// addressHeader is how a backend says which pod it stands for.
const addressHeader = "pod-address"

// Backends holds a loopback server for each pod. The zero value has none.
type Backends struct {
	// Handle, if it is set before the first call, runs in each call. Its error is the call's.
	Handle func(ctx context.Context, podAddress string) error

	mu        sync.Mutex
	byAddress map[string]*backend
}

type backend struct {
	healthpb.UnimplementedHealthServer
	all      *Backends
	address  string
	listener net.Listener
	server   *grpc.Server
}

func (b *backend) Check(ctx context.Context, _ *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	err := grpc.SetHeader(ctx, metadata.Pairs(addressHeader, b.address))
	if err == nil && b.all.Handle != nil {
		err = b.all.Handle(ctx, b.address)
	}
	return &healthpb.HealthCheckResponse{}, err
}

// Serve starts a server for each pod address that has none, and cuts off all other servers.
func (b *Backends) Serve(addresses ...string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for address, running := range b.byAddress {
		if !slices.Contains(addresses, address) {
			running.server.Stop()
			delete(b.byAddress, address)
		}
	}
	if b.byAddress == nil {
		b.byAddress = map[string]*backend{}
	}
	for _, address := range addresses {
		if b.byAddress[address] != nil {
			continue
		}
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		started := &backend{all: b, address: address, listener: listener, server: grpc.NewServer()}
		healthpb.RegisterHealthServer(started.server, started)
		go func() { _ = started.server.Serve(listener) }()
		b.byAddress[address] = started
	}
	return nil
}

// dial connects to a pod's stand-in, and never to the address itself.
func (b *Backends) dial(ctx context.Context, hostPort string) (net.Conn, error) {
	address, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	target := b.byAddress[address]
	b.mu.Unlock()
	if target == nil {
		return nil, fmt.Errorf("no pod has the address %s", address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", target.listener.Addr().String())
}
