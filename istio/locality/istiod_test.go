package locality_test

import (
	"encoding/json"
	"os"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/test/routes"
)

// To record istiod's answers again, run this in test/mesh:
//
//	go test -run 'TestModelAgreesWithIstiod/stock' -record
func TestModelAgreesWithRecordedIstiod(t *testing.T) {
	text, err := os.ReadFile("testdata/istiod.json")
	if err != nil {
		t.Fatal(err)
	}
	var recording routes.Recording
	if err := json.Unmarshal(text, &recording); err != nil {
		t.Fatal(err)
	}
	if len(recording.Answers) == 0 {
		t.Fatal("the recording has no answers")
	}
	view := cluster.New(cluster.Options{})
	for _, object := range recording.Objects {
		var head metav1.PartialObjectMetadata
		if err := json.Unmarshal(object, &head); err != nil {
			t.Fatal(err)
		}
		if err := view.PutJSON(cluster.Kind(head.Kind), cluster.Key{Namespace: head.Namespace, Name: head.Name}, object); err != nil {
			t.Fatal(err)
		}
	}
	for _, answer := range recording.Answers {
		predicted, _ := routes.Predict(view, answer.Caller, answer.Host)
		if diff := routes.Diff(answer.Table, predicted); diff != "" {
			t.Errorf("%+v calls %s (-istiod +model):\n%s", answer.Caller, answer.Host, diff)
		}
	}
}
