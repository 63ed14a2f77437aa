package main

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/webhook"
)

func (r *reviewRig) gatherReviews(ctx context.Context) error {
	recorder, err := r.startRecorder(ctx)
	if err != nil {
		return err
	}
	selected := func(name string) bool { return r.only == nil || r.only.MatchString(name) }
	for _, each := range allRequests() {
		if selected(each.name) {
			if err := r.capture(ctx, recorder, each); err != nil {
				return err
			}
		}
	}
	for _, file := range r.extraReviews {
		if selected(filepath.Base(file)) {
			if err := r.readReview(ctx, file); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	if len(r.reviews) == 0 {
		return fmt.Errorf("-only %q matches no review", r.only)
	}
	return nil
}

// capture makes a dry run, so that what is stored stays as the next request expects it.
func (r *reviewRig) capture(ctx context.Context, recorder *recorder, each request) error {
	// The API server takes a moment to learn of the recorder.
	err := controlplane.Eventually(ctx, func() error {
		recorder.take(each.path)
		_, err := r.KubectlWithInput(ctx, each.manifest, slices.Concat(each.command, []string{"--dry-run=server", "-f", "-"})...)
		if each.body = recorder.take(each.path); each.body == nil || (err != nil) != (each.want == denied) {
			return errors.Join(fmt.Errorf("%q did not cause the expected review", each.name), err)
		}
		return nil
	})
	r.reviews = append(r.reviews, each.review)
	if err != nil || r.saveDir == "" {
		return err
	}
	file := strings.NewReplacer(", ", "-", " ", "-").Replace(strings.ToLower(each.name)) + ".json"
	return errors.Join(os.MkdirAll(r.saveDir, 0o755), os.WriteFile(filepath.Join(r.saveDir, file), each.body, 0o644))
}

func (r *reviewRig) readReview(ctx context.Context, file string) error {
	body, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	path, known := map[string]string{
		"DestinationRule": webhook.ValidateRulePath, "Deployment": webhook.MutateDeploymentPath,
	}[gjson.GetBytes(body, "request.kind.kind").Str]
	if !known {
		return errors.New("not an AdmissionReview of a DestinationRule or a Deployment")
	}
	r.reviews = append(r.reviews, review{name: filepath.Base(file), path: path, body: body, headline: true})
	// A real review's namespace exists.
	return r.AddNamespace(ctx, gjson.GetBytes(body, "request.namespace").Str, nil)
}

// recorder is a webhook that admits everything, and keeps the last review sent to each path.
type recorder struct {
	mutex sync.Mutex
	last  map[string][]byte
}

func (r *reviewRig) startRecorder(ctx context.Context) (*recorder, error) {
	pair, err := tls.X509KeyPair(r.certificate.pem, r.certificate.key)
	if err != nil {
		return nil, err
	}
	handler := &recorder{last: map[string][]byte{}}
	listener := httptest.NewUnstartedServer(handler)
	listener.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	listener.StartTLS()
	r.atEnd(listener.Close)
	return handler, r.mirror(ctx, "recorder", reviewedNamespace, listener.Listener.Addr().String())
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, call *http.Request) {
	var sent admissionv1.AdmissionReview
	body, err := io.ReadAll(call.Body)
	if err != nil || json.Unmarshal(body, &sent) != nil || sent.Request == nil {
		http.Error(w, "not a review", http.StatusBadRequest)
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.last[call.URL.Path] = body
	w.Header().Set("Content-Type", "application/json")
	allowed := &admissionv1.AdmissionResponse{UID: sent.Request.UID, Allowed: true}
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: sent.TypeMeta, Response: allowed})
}

func (r *recorder) take(path string) []byte {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	defer delete(r.last, path)
	return r.last[path]
}
