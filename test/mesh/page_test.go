package mesh

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/install"
)

func chromium(t *testing.T, args ...string) string {
	t.Helper()
	args = append(args, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	output, err := controlplane.Run(exec.CommandContext(t.Context(), "chromium", args...))
	must(t, err)
	return output.Stdout
}

// visitor opens the report in a frame, uses it as a reader would, and writes down what it sees.
const visitor = `<!doctype html><iframe src="/report" width="1200" height="900"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document;
  const all = selector => [...page.querySelectorAll(selector)];
  const shown = selector => all(selector).filter(e => e.checkVisibility()).map(e => e.firstChild.textContent);
  const names = () => shown("#services tbody th");
  const sortBy = title => { all("#services thead button").find(b => b.textContent === title).click(); return names(); };
  const seen = {
    styled: frames[0].getComputedStyle(page.querySelector(".cards")).display === "grid",
    scripts: all("script").length, images: all("img").length, ribbons: all("#flows path").length,
    first: names(), hottest: sortBy("Hottest pod"), coolest: sortBy("Hottest pod"), byName: sortBy("Service"),
    losses: all("[role=tab]").map(tab => { tab.click(); return shown("[role=tabpanel] th").join(" "); }),
  };
  const filter = page.querySelector("#filter");
  filter.value = "PAYMENTS";
  filter.dispatchEvent(new Event("input"));
  seen.filtered = names();
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>`

type seenInBrowser struct {
	Styled                                            bool
	Scripts, Images, Ribbons                          int
	First, Hottest, Coolest, ByName, Losses, Filtered []string
}

func visit(t *testing.T, page []byte) (seen seenInBrowser) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, visitor)
		case "/report":
			_, _ = w.Write(page)
		case "/favicon.ico":
		default:
			t.Errorf("the page fetched %s", r.URL)
		}
	}))
	defer server.Close()
	dom := chromium(t, "--dump-dom", server.URL)
	notes := regexp.MustCompile(`<pre>(.*)</pre>`).FindStringSubmatch(dom)
	if notes == nil || json.Unmarshal([]byte(html.UnescapeString(notes[1])), &seen) != nil {
		t.Fatalf("the visit did not finish: %s", dom)
	}
	return seen
}

// checkPage takes the shop's page.
func checkPage(t *testing.T, path string) {
	page, err := os.ReadFile(path)
	must(t, err)
	seen := visit(t, page)
	for claim, holds := range map[string]bool{
		"its style applies":                                 seen.Styled,
		"each pair of zones has a ribbon":                   seen.Ribbons == 2*9,
		"the largest saving is first":                       seen.First[0] == "images.shop",
		"a click sorts, and one more turns the order round": seen.Hottest[0] == "search.shop" && seen.Coolest[0] == "coupons.shop",
		"names sort from A":                                 slices.IsSorted(seen.ByName),
		"the filter ignores case":                           slices.Equal(seen.Filtered, []string{"checkout.payments", "fraud.payments"}),
		"each zone shows its own loss":                      strings.HasPrefix(seen.Losses[0], "reviews.shop") && strings.HasPrefix(seen.Losses[2], "fraud.payments") && !strings.Contains(seen.Losses[2], "reviews"),
	} {
		if !holds {
			t.Errorf("want that %s, got %+v", claim, seen)
		}
	}
}

func TestNamesStayTextOnThePage(t *testing.T) {
	t.Parallel()
	const name = `"'><img src=x><script>x<\script>&amp;`
	binary, err := install.Binary()
	must(t, err)
	command := exec.CommandContext(t.Context(), binary, "report", "-o", "html", "-f", "-")
	command.Stdin = strings.NewReader(fmt.Sprintf("apiVersion: networking.istio.io/v1\nkind: ServiceEntry\nmetadata: {name: a}\n"+
		"spec: {hosts: [%q], resolution: STATIC, endpoints: [{address: a, locality: %q}]}", name, "eu/"+name))
	output, err := controlplane.Run(command)
	must(t, err)
	seen := visit(t, []byte(output.Stdout))
	if seen.Scripts != 1 || seen.Images != 0 || !slices.Equal(seen.First, []string{name}) || !slices.Equal(seen.Losses, []string{name}) {
		t.Errorf("got %+v", seen)
	}
}
