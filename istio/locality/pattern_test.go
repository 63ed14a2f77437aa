package locality_test

import (
	"regexp"
	"testing"

	"github.com/zonewarden/zonewarden/istio/locality"
)

func TestPatternsMatchAsInIstio(t *testing.T) {
	at := locality.Locality{Region: "eu", Zone: "a", Subzone: "1"}
	for pattern, want := range map[locality.Pattern]bool{
		"*": true, "eu": true, "eu/*": true, "eu/a": true, "eu/a/*": true, "eu/a/1": true, "*/a": true, "eu//1": true,
		"": false, "a": false, "eu/a*": false, "e*": false, "eu/b/*": false, "eu/a/2": false, "EU/*": false,
	} {
		if got := pattern.Matches(at); got != want {
			t.Errorf("%q: got %v", pattern, got)
		}
	}
}

func TestLocalityFromLabels(t *testing.T) {
	node := locality.OfNode(map[string]string{"failure-domain.beta.kubernetes.io/region": "eu", locality.LegacyZoneLabel: "old", locality.ZoneLabel: "a"})
	pod, overridden := locality.Override(map[string]string{"istio-locality": "old.b", "topology.istio.io/locality": "us.b.2"})
	if node.String() != "eu/a" || pod.String() != "us/b/2" || !overridden {
		t.Errorf("got %v and %v", node, pod)
	}
}

func FuzzPattern(f *testing.F) {
	for _, seed := range []string{"*", "eu/a/*", "eu/a/1", "eu/a*", "eu//a", "a/b/c/d", "*/a"} {
		f.Add(seed, "eu/a/1")
	}
	grammar := regexp.MustCompile(`^([^/*]+/){0,2}([^/*]+|\*)$`)
	f.Fuzz(func(t *testing.T, text, where string) {
		pattern, at := locality.Pattern(text), locality.Parse(where)
		if valid := pattern.Validate() == nil; valid != grammar.MatchString(text) {
			t.Fatalf("%q: valid is %v", text, valid)
		} else if !valid || !at.Nameable() {
			return
		}
		// The overlap rule rests on this: a valid pattern matches just what lies under its stem.
		under := false
		for stem, more := locality.Stem(at.String()), true; more; stem, more = stem.Parent() {
			under = under || stem == pattern.Stem()
		}
		if pattern.Matches(at) != under {
			t.Fatalf("%q and %v: under the stem is %v", text, at, under)
		}
	})
}
