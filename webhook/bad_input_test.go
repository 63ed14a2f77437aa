package webhook_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/zonewarden/zonewarden/istio/weights"
	"github.com/zonewarden/zonewarden/webhook"
)

var paths = []string{webhook.ValidateRulePath, webhook.MutateRulePath, webhook.MutateDeploymentPath}

func with(t testing.TB, body []byte, path, raw string) []byte {
	t.Helper()
	edited, err := sjson.SetRawBytes(body, path, []byte(raw))
	must(t, err)
	return edited
}

func TestWhatIsNotAReviewIsRefused(t *testing.T) {
	s, good := newServer(t, ""), request{object: rows(anywhere)}.body(t)
	const invalid = "not an AdmissionReview: the body is not valid JSON, or nests more than 10,000 deep"
	for name, c := range map[string]struct {
		body []byte
		want string
	}{
		"empty":            {nil, "not an AdmissionReview: the body is empty"},
		"truncated":        {good[:len(good)-1], invalid},
		"trailing text":    {append(bytes.Clone(good), 'x'), invalid},
		"open nesting":     {bytes.Repeat([]byte("["), 6<<20), invalid},
		"closed nesting":   {with(t, good, "request.object.x", strings.Repeat("[", 3<<20)+strings.Repeat("]", 3<<20)), invalid},
		"a list":           {[]byte("[]"), "not an AdmissionReview: apiVersion and kind must be admission.k8s.io/v1 and AdmissionReview"},
		"another kind":     {with(t, good, "kind", `"Pod"`), "not an AdmissionReview: apiVersion and kind must be admission.k8s.io/v1 and AdmissionReview"},
		"no request":       {with(t, good, "request", "null"), "not an AdmissionReview: request.uid must be a string of 1 to 128 bytes"},
		"a huge uid":       {with(t, good, "request.uid", `"`+strings.Repeat("u", 1<<20)+`"`), "not an AdmissionReview: request.uid must be a string of 1 to 128 bytes"},
		"a numeric uid":    {with(t, good, "request.uid", "7"), "not an AdmissionReview: request.uid must be a string of 1 to 128 bytes"},
		"a textual object": {with(t, good, "request.object", `"x"`), "not an AdmissionReview: request.object must be an object"},
		"no object":        {with(t, good, "request.object", "null"), "not an AdmissionReview: request.object must be an object"},
	} {
		for _, path := range paths {
			if status, answer := s.post(path, bytes.NewReader(c.body)); status != http.StatusBadRequest || string(answer) != c.want+"\n" {
				t.Errorf("%s to %s: got %d %q", name, path, status, answer)
			}
		}
	}
	if got := s.validate(request{object: rows(anywhere)}); len(got) > 0 {
		t.Errorf("afterwards, a good rule got %q", got)
	}
}

func TestABodyOverTheLimitIsRefused(t *testing.T) {
	handler := newServer(t, "").Config.Handler
	for name, body := range map[string]io.Reader{
		"of known length":   bytes.NewReader(make([]byte, 7<<20+1)),
		"of unknown length": io.MultiReader(bytes.NewReader(make([]byte, 8<<20))),
	} {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, webhook.ValidateRulePath, body))
		if answer.Code != http.StatusRequestEntityTooLarge || answer.Body.String() != "the review is over the limit of 7 MiB\n" {
			t.Errorf("%s: got %d %q", name, answer.Code, answer.Body)
		}
	}
}

func TestSlowClientsTimeOutAndHoldUpNoOrdinaryReview(t *testing.T) {
	t.Parallel()
	s := newServer(t, "")
	statuses := map[int]int{}
	var connections []net.Conn
	for range 6 {
		connection, err := net.Dial("tcp", s.Listener.Addr().String())
		must(t, err)
		defer connection.Close()
		_, err = fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n{", webhook.ValidateRulePath, 7<<20)
		must(t, err)
		connections = append(connections, connection)
	}
	if got := s.validate(request{object: rows(anywhere)}); len(got) > 0 {
		t.Errorf("meanwhile, a good rule got %q", got)
	}
	for _, connection := range connections {
		response, err := http.ReadResponse(bufio.NewReader(connection), nil)
		must(t, err)
		statuses[response.StatusCode]++
		must(t, response.Body.Close())
	}
	// Two fit the memory that large reviews share.
	if statuses[http.StatusRequestTimeout] != 2 || statuses[http.StatusServiceUnavailable] != 4 {
		t.Errorf("got the statuses %v", statuses)
	}
}

func TestAWronglyTypedObject(t *testing.T) {
	s := newServer(t, "")
	got := s.validate(request{object: rows(row("*", `eu/a/*: "100"`))})
	if want := "deny Zonewarden cannot judge this DestinationRule: " + at + `.distribute[0].to["eu/a/*"] must be a whole number of at most 32 bits`; len(got) != 1 || got[0] != want {
		t.Errorf("got %q", got)
	}
	_, response := s.mutate(webhook.MutateDeploymentPath, request{object: web{podSpec: "topologySpreadConstraints: yes"}.String()})
	if want := "warn Zonewarden left this Deployment as it is: spec.template.spec.topologySpreadConstraints must be a list"; strings.Join(lines(response), "") != want {
		t.Errorf("got %q", lines(response))
	}
}

func TestWhatWeDoNotReviewIsAdmitted(t *testing.T) {
	s, body := newServer(t, ""), request{object: web{}.String()}.body(t)
	for name, body := range map[string][]byte{
		"a subresource": with(t, body, "request.subResource", `"status"`),
		"a deletion":    with(t, with(t, body, "request.operation", `"DELETE"`), "request.object", "null"),
		"a ReplicaSet":  with(t, body, "request.kind.kind", `"ReplicaSet"`),
		"no selector":   with(t, body, "request.object.spec.selector", "null"),
	} {
		if response := s.send(webhook.MutateDeploymentPath, body); !response.Allowed || response.Patch != nil {
			t.Errorf("%s got %v", name, response)
		}
	}
}

func repeat(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func TestHugeRulesGetShortAnswers(t *testing.T) {
	s, small := newServer(t, "", zones(1, 4, 4)...), request{object: rows(anywhere)}.body(t)
	const distribute = "request.object." + at + ".distribute"
	long := strings.Repeat(`\u0001`, 50)
	manyPorts := with(t, small, "request.object.spec.trafficPolicy.portLevelSettings", repeat(200, `{"port":{"number":1%d}}`))
	largeBlocks := with(t, request{object: balancedRule}.body(t), "request.object.spec.trafficPolicy.tls.subjectAltNames", repeat(1000, `"name-%d"`))
	for want, body := range map[string][]byte{
		"[weight-sum] spec: 9990 more like this.":                   with(t, small, distribute, repeat(10000, `{"from":"eu/%d`+long+`","to":{"a*":0}}`)),
		"must be within the limit of 100000 subsets, port entries":  with(t, small, distribute, repeat(100001, `{"from":"%d"}`)),
		"exportTo[1000] must be within the limit of 1000 items":     with(t, small, "request.object.spec.exportTo", repeat(1001, `"n%d"`)),
		"[balance-invalid] spec: has over 256 combinations":         with(t, request{object: balancedRule}.body(t), "request.object.spec.subsets", repeat(256, `{"name":"s%d"}`)),
		"spec.host must be within the limit of 1024 bytes":          with(t, small, "request.object.spec.host", `"`+strings.Repeat("a.", 100000)+`"`),
		"blocks too large to copy for each":                         with(t, largeBlocks, "request.object.spec.subsets", repeat(200, `{"name":"s%d"}`)),
		"40401 combinations of subset and port; the limit is 20000": with(t, manyPorts, "request.object.spec.subsets", repeat(200, `{"name":"s%d"}`)),
	} {
		_, answer := s.post(webhook.ValidateRulePath, bytes.NewReader(body))
		if !strings.Contains(gjson.GetBytes(answer, "response.status.message").Str, want) || len(answer) > 64<<10 {
			t.Errorf("want %q, got %d bytes: %.2000s", want, len(answer), answer)
		}
		// Such a rule, once stored, can still lose a finalizer.
		unchanged := with(t, with(t, body, "request.operation", `"UPDATE"`), "request.oldObject", gjson.GetBytes(body, "request.object").Raw)
		if len(unchanged) < 7<<20 && !s.send(webhook.ValidateRulePath, unchanged).Allowed {
			t.Errorf("%q: an update that leaves the spec alone was denied", want)
		}
	}
}

func TestAPanicAdmitsADeploymentButNoRule(t *testing.T) {
	s := newServer(t, "")
	s.webhooks.Namespace = nil
	if response := s.send(webhook.MutateDeploymentPath, request{object: web{}.String()}.body(t)); !response.Allowed || len(response.Warnings) != 1 {
		t.Errorf("the Deployment got %v", response)
	}
	if response := s.send(webhook.ValidateRulePath, request{object: rows(anywhere)}.body(t)); response.Allowed {
		t.Errorf("the rule got %v", response)
	}
}

func FuzzReview(f *testing.F) {
	for _, object := range sampleRules(f) {
		f.Add(request{object: object}.body(f))
	}
	stored := weights.Apply(read(f, balancedRule), storedPlan)
	f.Add(request{object: stored, old: stored}.body(f))
	f.Add(request{object: web{constraints: theirs}.String(), old: web{mark: softMark, constraints: soft}.String()}.body(f))
	handler := newServer(f, "", zones(1, 4, 4)...).Config.Handler
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, path := range paths {
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body)))
			if answer.Code == http.StatusBadRequest {
				continue
			}
			var review admissionv1.AdmissionReview
			if err := json.Unmarshal(answer.Body.Bytes(), &review); err != nil || !json.Valid(body) || strings.Contains(answer.Body.String(), "internal error") {
				t.Fatalf("%s answered %d %s (%v)", path, answer.Code, answer.Body, err)
			}
			if patch := review.Response.Patch; patch != nil {
				if _, err := jsonpatch.DecodePatch(patch); err != nil {
					t.Fatalf("%s gave the patch %s: %v", path, patch, err)
				}
			}
		}
	})
}
