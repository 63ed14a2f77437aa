package cli_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

func TestTheManualShowsRealOutput(t *testing.T) {
	t.Chdir(controlplane.RepoPath())
	page, err := os.ReadFile("docs/check.md")
	must(t, err)
	transcripts := regexp.MustCompile("(?s)```console\n\\$ zonewarden ([^\n]*)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(transcripts) == 0 {
		t.Fatal("found no commands")
	}
	for _, transcript := range transcripts {
		same(t, transcript[2], zonewarden(t, "", strings.Fields(transcript[1])...).Stdout)
	}
}
