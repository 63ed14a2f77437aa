package main

import (
	"encoding/base64"
	"testing"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

func TestOnlyTheRightAnswerIsTimed(t *testing.T) {
	subject := review{body: []byte(`{"request":{"uid":"1","object":{"spec":{}}}}`)}
	patch := func(path string) string {
		return base64.StdEncoding.EncodeToString([]byte(`[{"op":"add","path":"` + path + `","value":1}]`))
	}
	for response, right := range map[string]outcome{
		`{"uid":"1","allowed":true}`:                                       admitted,
		`{"uid":"1","allowed":true,"warnings":["careful"]}`:                warned,
		`{"uid":"1","allowed":false,"status":{"code":403}}`:                denied,
		`{"uid":"1","allowed":true,"patch":"` + patch("/spec/a") + `"}`:    patched,
		`{"uid":"1","allowed":true,"patch":"` + patch("/missing/a") + `"}`: "a patch that does not apply",
		`{"uid":"1","allowed":false,"status":{"code":400}}`:                "an error",
		`{"uid":"2","allowed":true}`:                                       "another review's",
		`null`:                                                             "no answer",
	} {
		for _, want := range []outcome{admitted, warned, denied, patched} {
			if err := subject.verify([]byte(`{"response":`+response+`}`), want); (err == nil) != (want == right) {
				t.Errorf("%s, expected to be %s: %v", response, want, err)
			}
		}
	}
}

func TestOnlyASoundPlanIsTimed(t *testing.T) {
	problem := randomProblems(1, 12)[0]
	if err := verifyPlan(problem, solver.Solve(problem)); err != nil {
		t.Error(err)
	}
	for fault, rows := range map[string][]locality.Row{
		"no rows":      nil,
		"lost traffic": {{From: locality.Anywhere}},
		"an overload":  {{From: locality.Anywhere, To: []locality.Weight{{To: problem.Zones[0].Locality.Pattern(), Percent: 100}}}},
	} {
		if verifyPlan(problem, solver.Plan{Distribute: rows}) == nil {
			t.Errorf("a plan with %s passes", fault)
		}
	}
}
