package prometheus

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"
)

const (
	// maxItemBytes bounds each series, and each other field of an answer.
	maxItemBytes = 64 << 10
	// maxErrorRunes keeps a server's complaint to a line or two.
	maxErrorRunes = 200
)

var errTooManySeries = errors.New("too many series")

// Sample is one series of an answer. Its value may be NaN or infinite.
type Sample struct {
	labels gjson.Result
	Value  float64
}

// Label returns a label's value, or "".
func (s Sample) Label(name string) string {
	return s.labels.Get(name).Str
}

// answerReader walks through an answer. The API's own client would hold all of it, several times over.
type answerReader struct {
	body      *io.LimitedReader
	decoder   *json.Decoder
	remaining int
	visit     func(Sample)

	status, resultType, complaint string
	hasResult                     bool
}

func readAnswer(response *http.Response, maxSeries int, visit func(Sample)) error {
	body := &io.LimitedReader{R: response.Body, N: maxItemBytes}
	r := answerReader{body: body, decoder: json.NewDecoder(body), remaining: maxSeries, visit: visit}
	err := r.object(r.field)
	switch {
	case r.complaint != "":
		return fmt.Errorf("the query failed: %.*q", maxErrorRunes, r.complaint)
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("the answer is HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	case errors.Is(err, errTooManySeries):
		return fmt.Errorf("the answer has more than %d series", maxSeries)
	case err != nil && body.N <= 0:
		return fmt.Errorf("the answer has an item of more than %d bytes", maxItemBytes)
	case err != nil:
		return fmt.Errorf("the answer is not in Prometheus's format: %w", err)
	case r.status != "success" || r.resultType != "vector" || !r.hasResult:
		return errors.New("the answer is not in Prometheus's format: it holds no instant vector")
	default:
		return nil
	}
}

func (r *answerReader) field(key json.Token) error {
	switch key {
	case "status":
		return r.decoder.Decode(&r.status)
	case "error":
		return r.decoder.Decode(&r.complaint)
	case "data":
		return r.object(r.dataField)
	default:
		return r.decoder.Decode(&json.RawMessage{})
	}
}

func (r *answerReader) dataField(key json.Token) error {
	switch key {
	case "resultType":
		return r.decoder.Decode(&r.resultType)
	case "result":
		r.hasResult = true
		return r.items('[', r.series)
	default:
		return r.decoder.Decode(&json.RawMessage{})
	}
}

func (r *answerReader) series() error {
	if r.remaining == 0 {
		return errTooManySeries
	}
	r.remaining--
	var raw json.RawMessage
	if err := r.decoder.Decode(&raw); err != nil {
		return err
	}
	series := gjson.ParseBytes(raw)
	labels := series.Get("metric")
	value, err := strconv.ParseFloat(series.Get("value.1").Str, 64)
	if err != nil || !labels.IsObject() {
		return errors.New("a series lacks its labels or its value")
	}
	r.visit(Sample{labels, value})
	return nil
}

func (r *answerReader) object(readField func(key json.Token) error) error {
	return r.items('{', func() error {
		key, err := r.decoder.Token()
		if err != nil {
			return err
		}
		return readField(key)
	})
}

// items reads an object or a list, and allows maxItemBytes for each of its items.
func (r *answerReader) items(opening json.Delim, readItem func() error) error {
	token, err := r.decoder.Token()
	if err != nil {
		return err
	}
	if token != opening {
		return fmt.Errorf("expected %q", opening.String())
	}
	for r.decoder.More() {
		r.body.N = maxItemBytes
		if err := readItem(); err != nil {
			return err
		}
	}
	_, err = r.decoder.Token()
	return err
}
