package prometheus

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// These tests cover answers that a real Prometheus does not give on demand. test/mesh runs one.

const (
	vectorHead = `{"status":"success","data":{"resultType":"vector","result":[`
	oneSeries  = `{"metric":{"pod":"web"},"value":[1,"2.5"]}`
)

func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	config := DefaultConfig()
	config.URL, config.Timeout = server.URL+"/prefix/", "1m"
	config.BearerTokenFile = filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(config.BearerTokenFile, []byte("secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	client, err := NewClient(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestSelectorQuotesEveryValue(t *testing.T) {
	config := Config{MatchLabels: map[string]string{"cluster": `a"} or {b`}}
	want := `requests{service=~"web\\.shop|x\"\\}\\|\\.\\*\n", cluster="a\"} or {b"}`
	if got := config.Selector("requests", OneOf("service", []string{"web.shop", "x\"}|.*\n"})); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestQueryReadsAVector(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method != method {
				w.WriteHeader(http.StatusMethodNotAllowed)
				return
			}
			if r.URL.Path != "/prefix/api/v1/query" || r.FormValue("query") != "a + b" || r.Header.Get("Authorization") != "Bearer secret" {
				t.Errorf("got %s %v %v", r.URL, r.Form, r.Header)
			}
			fmt.Fprintf(w, `{"data": {"result": [%s, {"value": [1, "NaN"], "metric": {}}], "resultType": "vector"}, "warnings": ["x"], "status": "success"}`, oneSeries)
		})
		var got []string
		err := client.Query(t.Context(), "a + b", func(s Sample) { got = append(got, fmt.Sprint(s.Label("pod"), "=", s.Value)) })
		if diff := cmp.Diff([]string{"web=2.5", "=NaN"}, got); diff != "" || err != nil {
			t.Errorf("by %s: %v\n%s", method, err, diff)
		}
	}
}

func TestABadAnswerIsAClearError(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	const garbled = "the answer is not in Prometheus's format: "
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"null series":  {answer(200, vectorHead+`null]}}`), garbled + "a series lacks its labels or its value"},
		"no value":     {answer(200, vectorHead+`{"metric":{}}]}}`), garbled + "a series lacks its labels or its value"},
		"matrix":       {answer(200, `{"status":"success","data":{"resultType":"matrix","result":[]}}`), garbled + "it holds no instant vector"},
		"no result":    {answer(200, `{"status":"success","data":{"resultType":"vector"}}`), garbled + "it holds no instant vector"},
		"null data":    {answer(200, `{"status":"success","data":null}`), garbled + `expected "{"`},
		"nothing":      {answer(200, ""), garbled + "EOF"},
		"cut short":    {answer(200, vectorHead+oneSeries), garbled + "EOF"},
		"a login page": {answer(200, "<html>"), garbled + "invalid character '<' looking for beginning of value"},
		"a long label": {answer(200, vectorHead+`{"metric":{"pod":"`+strings.Repeat("x", 1<<20)), "the answer has an item of more than 65536 bytes"},
		"refused":      {answer(401, "who?"), "the answer is HTTP 401 Unauthorized"},
		"complaint":    {answer(422, `{"status":"error","error":"too many samples\u001b[2J"}`), `the query failed: "too many samples\x1b[2J"`},
		"redirect":     {http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP, "the answer is HTTP 307 Temporary Redirect"},
	} {
		err := clientOf(t, test.handler).Query(t.Context(), "up", func(Sample) {})
		if fmt.Sprint(err) != test.want {
			t.Errorf("%s: got %v, want %s", name, err, test.want)
		}
	}
}

func TestASlowAnswerEndsAtTheTimeout(t *testing.T) {
	client := clientOf(t, func(_ http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		<-r.Context().Done()
	})
	client.Timeout = "50ms"
	if err := client.Query(t.Context(), "up", func(Sample) {}); !strings.HasPrefix(fmt.Sprint(err), "no whole answer within 50ms") {
		t.Error(err)
	}
}

func TestAnEndlessAnswerIsRefusedAndNeverHeld(t *testing.T) {
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		_, err := io.WriteString(w, vectorHead)
		for err == nil {
			_, err = io.WriteString(w, oneSeries+",")
		}
	})
	var memory runtime.MemStats
	visited := 0
	err := client.Query(t.Context(), "up", func(Sample) {
		if visited++; visited == DefaultMaxSeries {
			runtime.GC()
			runtime.ReadMemStats(&memory)
		}
	})
	if fmt.Sprint(err) != "the answer has more than 150000 series" || visited != DefaultMaxSeries {
		t.Errorf("after %d series: %v", visited, err)
	}
	if memory.HeapAlloc > 5<<20 {
		t.Errorf("%d bytes are in use at the last series", memory.HeapAlloc)
	}
}
