package explain

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheManualShowsRealOutput(t *testing.T) {
	t.Chdir("../../..")
	page, err := os.ReadFile("docs/explain.md")
	if err != nil {
		t.Fatal(err)
	}
	transcripts := regexp.MustCompile("(?s)```console\n\\$ zonewarden explain ([^\n]*)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(transcripts) == 0 {
		t.Fatal("found no commands")
	}
	for _, transcript := range transcripts {
		var out strings.Builder
		command := Command()
		command.SetOut(&out)
		command.SetArgs(strings.Fields(transcript[1]))
		if err := command.Execute(); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(transcript[2], out.String()); diff != "" {
			t.Errorf("(-manual +real):\n%s", diff)
		}
	}
}
