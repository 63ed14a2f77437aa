// Package telemetry runs a real Prometheus that scrapes made-up sidecar metrics, behind a front
// that wants TLS and a bearer token.
package telemetry

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/common/model"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

// Stack is the exporter, Prometheus and its front.
type Stack struct {
	*Exporter
	// URL is the front's. Token and CA are what a client needs to get through it.
	URL, Token, CA string
	Prometheus     *controlplane.Process

	servers []*httptest.Server
}

// Start keeps Prometheus's files in dir, and does not wait for it.
func Start(dir string) (*Stack, error) {
	return StartScraping(dir, 500*time.Millisecond)
}

// StartScraping is Start with a choice of scrape interval.
func StartScraping(dir string, every time.Duration) (*Stack, error) {
	path, err := controlplane.Tool("prometheus")
	if err != nil {
		return nil, err
	}
	address, err := controlplane.FreeAddress()
	if err != nil {
		return nil, err
	}
	s := &Stack{Exporter: &Exporter{}, Token: rand.Text()}
	exporter, front := httptest.NewServer(s.Exporter), httptest.NewTLSServer(s.guard(address))
	s.servers = []*httptest.Server{exporter, front}
	s.URL, s.CA = front.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))

	configFile := filepath.Join(dir, "prometheus.yaml")
	config := fmt.Sprintf("scrape_configs: [{job_name: sidecars, scrape_interval: %s, static_configs: [{targets: [%q]}]}]", model.Duration(every), exporter.Listener.Addr())
	if err = os.WriteFile(configFile, []byte(config), 0o600); err == nil {
		s.Prometheus, err = controlplane.StartProcess(dir, path, []string{
			"--config.file=" + configFile, "--web.listen-address=" + address, "--storage.tsdb.path=" + filepath.Join(dir, "prometheus"),
		}, nil)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Stack) guard(prometheusAddress string) http.HandlerFunc {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: prometheusAddress})
	// Tests stop Prometheus on purpose.
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+s.Token {
			http.Error(w, "wrong token", http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}
}

// Stop ends all three.
func (s *Stack) Stop() {
	if s.Prometheus != nil {
		s.Prometheus.Kill()
	}
	for _, server := range s.servers {
		server.Close()
	}
}
