package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheManualListsTheChartsValues(t *testing.T) {
	want, err := page()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(pagePath)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("run `make generate`:\n%s", diff)
	}
}
