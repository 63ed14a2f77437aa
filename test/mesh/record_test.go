package mesh

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"math"
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/zonewarden/zonewarden/test/controlplane"
	"github.com/zonewarden/zonewarden/test/mesh/random"
	"github.com/zonewarden/zonewarden/test/routes"
)

var record = flag.Bool("record", false, "rewrite istio/locality/testdata/istiod.json from istiod's answers")

const recordedWorlds = 2

// record saves the first worlds, and what istiod said about them.
func (c *comparison) record(t *testing.T, all worlds) {
	t.Helper()
	all = all[:recordedWorlds]
	var objects []client.Object
	for _, at := range slices.Sorted(maps.Keys(random.Nodes())) {
		objects = append(objects, &corev1.Node{ObjectMeta: controlplane.NewNode(at, 0).ObjectMeta})
	}
	for _, world := range all {
		objects = slices.Concat(objects, world.Namespaces, world.Objects, world.Slices, slices.Concat(world.Rules[:]...))
	}
	for _, object := range objects {
		kind, err := apiutil.GVKForObject(object, scheme.Scheme)
		must(t, err)
		object.GetObjectKind().SetGroupVersionKind(kind)
	}
	hosts := all.hosts()
	answers := slices.DeleteFunc(c.answers, func(answer routes.Answer) bool { return !slices.Contains(hosts, answer.Host) })
	for _, answer := range answers {
		for _, shares := range answer.Table {
			for group, share := range shares {
				shares[group] = math.Round(share/routes.Tolerance) / (1 / routes.Tolerance)
			}
		}
	}
	text := slices.Concat([]byte(`{"objects": `), oneALine(t, objects), []byte(`, "answers": `), oneALine(t, answers), []byte("}\n"))
	must(t, os.WriteFile(controlplane.RepoPath("istio", "locality", "testdata", "istiod.json"), text, 0o644))
}

// oneALine encodes a list so that a change of one item is a change of one line.
func oneALine[T any](t *testing.T, items []T) []byte {
	t.Helper()
	lines := make([][]byte, len(items))
	for i, item := range items {
		var err error
		lines[i], err = json.Marshal(item)
		must(t, err)
	}
	return slices.Concat([]byte("[\n"), bytes.Join(lines, []byte(",\n")), []byte("\n]"))
}
