package mesh

import (
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
	"github.com/zonewarden/zonewarden/test/mesh/telemetry"
)

var picture = flag.Bool("picture", false, "write docs/report.png")

// portForward stands for `kubectl port-forward`: a plain local address that reaches Prometheus.
func portForward(t *testing.T, stack *telemetry.Stack) string {
	t.Helper()
	target, err := url.Parse(stack.URL)
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(stack.CA))
	server := httptest.NewServer(&httputil.ReverseProxy{
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Set("Authorization", "Bearer "+stack.Token)
		},
	})
	t.Cleanup(server.Close)
	return server.URL
}

// reader follows the manual's pages in a shell.
type reader struct {
	*mesh
	dir, prometheus string
}

// follow runs each command in a page's console blocks, and wants the output shown. A line "..." stands for any lines.
func (r reader) follow(t *testing.T, page string) {
	t.Helper()
	text, err := os.ReadFile(controlplane.RepoPath("docs", page))
	must(t, err)
	blocks := regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(string(text), -1)
	if len(blocks) == 0 {
		t.Fatalf("%s has no commands", page)
	}
	for _, block := range blocks {
		for _, step := range strings.Split("\n"+strings.ReplaceAll(block[1], "\\\n", ""), "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			if strings.HasPrefix(command, "helm install") {
				r.helmInstall(t, command)
				continue
			}
			eventually(t, func() error {
				output, err := r.run(t, command)
				if err == nil && !matches(strings.TrimSpace(shown), strings.TrimSpace(output)) {
					err = fmt.Errorf("%s shows other output for %s than this:\n%s", page, command, output)
				}
				return err
			})
		}
	}
}

var thousands = regexp.MustCompile(`\d+,\d{3}`)

// matches lets a large figure be off by a thousandth, as scrapes are timed only to the millisecond.
func matches(shown, output string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`, ".*")
	found := regexp.MustCompile("(?s)^" + thousands.ReplaceAllLiteralString(pattern, `(\d+,\d{3})`) + "$").FindStringSubmatch(output)
	if found == nil {
		return false
	}
	number := func(text string) float64 {
		value, _ := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
		return value
	}
	for i, figure := range thousands.FindAllString(shown, -1) {
		if math.Abs(number(found[i+1])/number(figure)-1) > 0.001 {
			return false
		}
	}
	return true
}

func (r reader) run(t *testing.T, command string) (string, error) {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", strings.ReplaceAll(command, "http://localhost:9090", r.prometheus))
	shell.Dir = r.dir
	shell.Env = []string{"HOME=" + r.dir, "KUBECONFIG=" + r.Kubeconfig, "PATH=" + r.dir + ":" + controlplane.RepoPath(".tools", "bin")}
	output, err := controlplane.Run(shell)
	return output.Stdout, err
}

// helmInstall goes through the rig, which stands in for the kubelet, with the command's own --set values.
func (r reader) helmInstall(t *testing.T, command string) {
	t.Helper()
	settings := regexp.MustCompile(`--set balancer\.prometheus\.(\w+)=\S+`).FindStringSubmatch(command)
	if settings == nil {
		t.Fatalf("%s does not set the balancer's Prometheus", command)
	}
	r.install(t, values(fmt.Sprintf("prometheus: {%s: %q}", settings[1], r.prometheus)))
}

func TestTheManualLeadsFromTheReportToASaving(t *testing.T) {
	t.Parallel()
	m, stack := startShop(t)
	r := reader{m, t.TempDir(), portForward(t, stack)}
	binary, err := install.Binary()
	must(t, err)
	must(t, os.Symlink(binary, filepath.Join(r.dir, "zonewarden")))

	r.follow(t, "report.md")
	page := filepath.Join(r.dir, "report.html")
	t.Run("the page works in a browser", func(t *testing.T) { checkPage(t, page) })
	if *picture {
		chromium(t, "--window-size=1200,1060", "--hide-scrollbars", "--screenshot="+controlplane.RepoPath("docs", "report.png"), "file://"+page)
	}
	r.follow(t, "getting-started.md")
}
