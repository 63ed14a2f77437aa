package drain

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/istio/locality"
)

func TestAZoneIsResolvedOrRefused(t *testing.T) {
	var known []knownZone
	for _, name := range []string{"eu/a", "eu/b", "us/a"} {
		known = append(known, knownZone{locality.Parse(name), true})
	}
	for name, want := range map[string]string{
		"b":       "eu/b <nil>",
		"eu/a":    "eu/a <nil>",
		"eu/a/*":  "eu/a <nil>",
		"us/*":    "us/* <nil>",
		"a":       `"a" is a zone of several regions; name one of eu/a, us/a`,
		"eu":      `unknown zone "eu"; the zones are eu/a, eu/b, us/a`,
		"*":       `unknown zone "*"`,
		"b\x1b[m": `unknown zone "b\x1b[m"`,
	} {
		if got := fmt.Sprintln(resolve(name, known)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}

func TestAZoneWithNoPodsDoesNotCountAsLeft(t *testing.T) {
	known := []knownZone{{locality.Parse("eu/a"), true}, {locality.Parse("eu/b"), false}}
	if leavesAZone([]zone{"eu/a"}, "eu/a", known) == nil {
		t.Error("the only zone with pods may be drained")
	}
	if err := leavesAZone([]zone{"eu/b"}, "eu/b", known); err != nil {
		t.Error(err)
	}
}
