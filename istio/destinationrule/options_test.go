package destinationrule_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

type annotations = destinationrule.Annotations

func TestOptions(t *testing.T) {
	for want, given := range map[string]annotations{
		"<nil> 0 [] []": {},
		"0 2.5 [] []":   {MaxOverloadPercent: "0", MaxRatePerEndpoint: " 2.5\n"},
		"<nil> 0 [shop:app.kubernetes.io/name=web] []":   {Callers: "app.kubernetes.io/name=web"},
		"<nil> 0 [front:app in (a,b),tier] []":           {Callers: "front: app in (a, b), tier"},
		"<nil> 0 [*:app=web] []":                         {Callers: "*:app=web"},
		"<nil> 0 [front:app=web shop:app=cart jobs:] []": {Callers: "front:app=web;\napp=cart; jobs:;\n"},
		"<nil> 0 [] [eu/a eu/b/* us/* eu-west-1c]":       {Drain: "eu/a,eu/b/*, us/*\neu-west-1c"},
	} {
		options, faults := (&destinationrule.Rule{Namespace: "shop", Annotations: given}).Options()
		percent := "<nil>"
		if options.MaxOverloadPercent != nil {
			percent = fmt.Sprint(*options.MaxOverloadPercent)
		}
		got := fmt.Sprintf("%s %v %v %v", percent, options.MaxRatePerEndpoint, options.CallerSelectors, options.Drain)
		if got != want || faults != nil {
			t.Errorf("%+v: got %q and %v, want %q", given, got, faults, want)
		}
	}
}

func TestStandby(t *testing.T) {
	for text, want := range map[string]string{"": "{false []}", " None\n": "{true []}", "us, ap/*,us": "{false [ap us]}"} {
		if got, err := destinationrule.ParseStandby(text); fmt.Sprint(got) != want || err != nil {
			t.Errorf("%q: got %v and %v, want %s", text, got, err, want)
		}
	}
}

func TestOptionsThatDoNotParse(t *testing.T) {
	for _, given := range []annotations{
		{MaxOverloadPercent: "-1"}, {MaxOverloadPercent: "1001"}, {MaxOverloadPercent: "0.2"},
		{MaxRatePerEndpoint: "0"}, {MaxRatePerEndpoint: "NaN"}, {MaxRatePerEndpoint: "Inf"}, {MaxRatePerEndpoint: "100/s"},
		{Callers: "app==" + "a b"}, {Callers: "Not_A_Namespace:app=web"}, {Callers: ":app=web"},
		{Callers: ";"}, {Callers: "app=web; a b"}, {Callers: strings.Repeat("app=web;", 17)},
		{Standby: "us/a"}, {Standby: "*"}, {Standby: "none, us"}, {Standby: "a b c d e f g h i"},
		{Drain: "*"}, {Drain: "eu/a*"}, {Drain: "eu//a"}, {Drain: string(make([]byte, 5000))},
	} {
		if _, faults := (&destinationrule.Rule{Annotations: given}).Options(); len(faults) != 1 {
			t.Errorf("%.60q: got %v", given, faults)
		}
	}
}
