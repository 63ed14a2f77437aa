package main

import (
	"bytes"
	"os"
	"testing"
)

func TestTheConstraintsAreCurrent(t *testing.T) {
	want, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../constraints.json"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("run make generate (%v)", err)
	}
}
