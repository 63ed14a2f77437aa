package prometheus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/client-go/transport"
)

// DefaultMaxSeries has room for one series from each pod of the largest cluster that Kubernetes supports.
const DefaultMaxSeries = 150_000

// Client sends instant queries. It is safe for concurrent use.
type Client struct {
	Config
	// MaxSeries is the longest answer that Query reads to its end.
	MaxSeries int

	endpoint *url.URL
	http     *http.Client
}

// NewClient fails if the token or the CA cannot be read.
func NewClient(config Config) (*Client, error) {
	address, err := url.Parse(config.URL)
	if err != nil {
		// The parser's error repeats the URL, which may hold a password.
		return nil, errors.New("the Prometheus URL does not parse")
	}
	roundTripper, err := transport.New(&transport.Config{
		BearerTokenFile: config.BearerTokenFile,
		TLS:             transport.TLSConfig{CAFile: config.CAFile},
	})
	if err != nil {
		return nil, fmt.Errorf("reading the bearer token or the CA for Prometheus: %w", err)
	}
	return &Client{
		Config:    config,
		MaxSeries: DefaultMaxSeries,
		endpoint:  address.JoinPath("api/v1/query"),
		http: &http.Client{
			Transport: roundTripper,
			// The transport would hand the token to whatever host a redirect names.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// Query calls visit with each series of the answer as it arrives, and holds only one at a time.
// After an error, discard what was visited.
func (c *Client) Query(ctx context.Context, query string, visit func(Sample)) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout.Value())
	defer cancel()
	response, err := c.send(ctx, url.Values{"query": {query}}.Encode())
	if err == nil {
		defer response.Body.Close()
		err = readAnswer(response, c.MaxSeries, visit)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("no whole answer within %s: %w", c.Timeout, context.DeadlineExceeded)
	}
	return err
}

// send posts the form, as it may be too long for a URL. Some proxies allow a reader only GET.
func (c *Client) send(ctx context.Context, form string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), strings.NewReader(form))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.do(request)
	if err != nil || !refusesPost(response.StatusCode) {
		return response, err
	}
	response.Body.Close()
	address := *c.endpoint
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+form, "&")
	request, err = http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	return c.do(request)
}

// do keeps the URL out of an error, as it may hold the whole query.
func (c *Client) do(request *http.Request) (*http.Response, error) {
	response, err := c.http.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return nil, withURL.Err
	}
	return response, err
}

func refusesPost(status int) bool {
	return status == http.StatusForbidden || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented
}
