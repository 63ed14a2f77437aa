package webhook

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sync/semaphore"
)

const (
	// maxBody holds an object and its old version at the API server's limit of 3 MiB each.
	maxBody = 7 << 20
	// Bodies over largeBody share largeBudget, which caps the memory that they take together.
	largeBody   = 128 << 10
	largeBudget = 16 << 20
	budgetWait  = 800 * time.Millisecond
	// clientTimeout is the API server's default timeout for a webhook.
	clientTimeout = 10 * time.Second
	// answerRoom fits most answers.
	answerRoom = 4 << 10
)

// httpError answers a request that is not a review.
type httpError struct {
	status int
	reason string
}

var tooLarge = &httpError{http.StatusRequestEntityTooLarge, "the review is over the limit of 7 MiB"}

type bodyReader struct {
	buffers sync.Pool
	budget  *semaphore.Weighted
}

func newBodyReader() *bodyReader {
	return &bodyReader{budget: semaphore.NewWeighted(largeBudget)}
}

type body struct {
	bytes.Buffer
	owner    *bodyReader
	reserved int64
}

// text shares the buffer's memory, so nothing read from it may outlive release. A copy would
// add over a tenth to the review of a large Deployment.
func (b *body) text() string {
	return unsafe.String(unsafe.SliceData(b.Bytes()), b.Len())
}

func (b *body) release() {
	if b.reserved > 0 {
		b.owner.budget.Release(b.reserved)
		b.reserved = 0
	}
	if b.Cap() <= 4*largeBody {
		b.Reset()
		b.owner.buffers.Put(b)
	}
}

// read always returns a body to release.
func (br *bodyReader) read(w http.ResponseWriter, r *http.Request, start time.Time) (*body, *httpError) {
	b, pooled := br.buffers.Get().(*body)
	if !pooled {
		b = &body{owner: br}
	}
	// Only a test's recorder lacks deadlines.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(start.Add(clientTimeout))
	_ = control.SetWriteDeadline(start.Add(2 * clientTimeout))
	size, content := r.ContentLength, r.Body
	switch {
	case r.Method != http.MethodPost:
		return b, &httpError{http.StatusMethodNotAllowed, "POST an AdmissionReview"}
	case size > maxBody:
		return b, tooLarge
	case size < 0:
		size, content = maxBody, http.MaxBytesReader(w, r.Body, maxBody)
	}
	if size > largeBody {
		ctx, cancel := context.WithTimeout(r.Context(), budgetWait)
		defer cancel()
		if br.budget.Acquire(ctx, size) != nil {
			return b, &httpError{http.StatusServiceUnavailable, "too many large reviews at once; try again"}
		}
		b.reserved = size
	}
	b.Grow(int(max(0, r.ContentLength)) + answerRoom)
	_, err := b.ReadFrom(content)
	if err == nil {
		return b, nil
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return b, tooLarge
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return b, &httpError{http.StatusRequestTimeout, "the review did not arrive within 10 s"}
	}
	return b, &httpError{http.StatusBadRequest, "the review was cut short"}
}
