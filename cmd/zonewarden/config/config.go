// Package config reads the one configuration file that serve and check share.
package config

import (
	"github.com/zonewarden/zonewarden/balancer/planner"
	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/duration"
	"github.com/zonewarden/zonewarden/policies"
)

// Config is the whole file. docs/configuration.md describes each key.
type Config struct {
	policies.Config `json:",inline"`
	Istio           Istio          `json:"istio"`
	Audit           Audit          `json:"audit"`
	Balancer        planner.Config `json:"balancer"`
	Server          Server         `json:"server"`
}

// Istio says where the mesh is.
type Istio struct {
	Namespace     string `json:"namespace"`
	ConfigMap     string `json:"configMap"`
	ClusterDomain string `json:"clusterDomain"`
	Version       string `json:"version"`
	MultiCluster  *bool  `json:"multiCluster"`
}

// Audit configures the background audit.
type Audit struct {
	Enabled  bool          `json:"enabled"`
	Interval duration.Text `json:"interval"`
}

// Server configures the process.
type Server struct {
	Namespace   string        `json:"namespace"`
	Drain       duration.Text `json:"drain"`
	Certificate Certificate   `json:"certificate"`
}

// Certificate configures the built-in certificate authority.
type Certificate struct {
	CALifetime   duration.Text `json:"caLifetime"`
	LeafLifetime duration.Text `json:"leafLifetime"`
}

// Default returns the configuration that an empty file gives.
func Default() Config {
	return Config{
		Config:   policies.DefaultConfig(),
		Istio:    Istio{Namespace: "istio-system", ConfigMap: "istio", ClusterDomain: "cluster.local"},
		Audit:    Audit{Enabled: true, Interval: "1m"},
		Balancer: planner.DefaultConfig(),
		Server: Server{
			Namespace:   "zonewarden-system",
			Drain:       "5s",
			Certificate: Certificate{CALifetime: "8760h", LeafLifetime: "168h"},
		},
	}
}

// NewView returns an empty view of the cluster that the configuration describes.
func (c *Config) NewView() *cluster.View {
	return cluster.New(cluster.Options{
		IstioNamespace: c.Istio.Namespace,
		MeshConfigMap:  c.Istio.ConfigMap,
		ClusterDomain:  c.Istio.ClusterDomain,
		IstioVersion:   c.Istio.Version,
		MultiCluster:   c.Istio.MultiCluster,
		SpreadZoneKey:  c.Spread.ZoneKey,
	})
}
