package audit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/zonewarden/zonewarden/internal/keys"
)

// A first audit can find thousands of things. Their Events trickle out over several passes.
const (
	eventsPerSecond = 25
	eventsPerPass   = 500
)

// announcer makes one Event of each finding.
type announcer struct {
	events typedcorev1.EventsGetter
	pace   *rate.Limiter
	// announced holds the Event names of the findings that still stand.
	announced map[string]bool
	// passed is set once there has been a pass that left nothing for later.
	passed bool
}

func newAnnouncer(events typedcorev1.EventsGetter) *announcer {
	return &announcer{events: events, pace: rate.NewLimiter(eventsPerSecond, eventsPerSecond)}
}

func (a *announcer) announce(ctx context.Context, findings []finding) {
	standing := make(map[string]bool, len(findings))
	sent := 0
	for i := range findings {
		name := eventName(&findings[i])
		if a.announced[name] || standing[name] {
			standing[name] = true
			continue
		}
		sent++
		if sent > eventsPerPass || a.pace.Wait(ctx) != nil {
			continue
		}
		// A namespace that is being deleted takes no Events, and needs none.
		err := a.send(ctx, name, &findings[i])
		if err == nil || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			standing[name] = true
		} else {
			log.FromContext(ctx).Error(err, "Could not record a finding; will retry")
		}
	}
	a.announced = standing
	a.passed = a.passed || sent <= eventsPerPass
}

// eventName is the same for the same fault, so that a new leader does not repeat the old one's.
func eventName(f *finding) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %#v", f.object.UID, f.Check, f.Fault))
	return fmt.Sprintf("%s.%x", strings.TrimRight(f.object.Name[:min(200, len(f.object.Name))], ".-"), sum[:8])
}

// reason turns "black-hole" into "BlackHole", the form that Events use.
func reason(id string) string {
	words := strings.Split(id, "-")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}

func (a *announcer) send(ctx context.Context, name string, f *finding) error {
	now, events := metav1.Now(), a.events.Events(f.object.Namespace)
	_, err := events.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: name, Namespace: f.object.Namespace},
		InvolvedObject: f.object,
		Type:           corev1.EventTypeWarning,
		Reason:         reason(f.Check),
		Message:        f.String(),
		Source:         corev1.EventSource{Component: keys.Name},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	if !a.passed {
		return nil
	}
	// The fault went away and has come back.
	patch := fmt.Appendf(nil, `{"lastTimestamp":%q}`, now.UTC().Format(time.RFC3339))
	_, err = events.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
