package manifest

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const (
	cleanYAML = "apiVersion: v1\nkind: Thing\nmetadata:\n  name: a\nspec:\n  enabled: true\n  to:\n    eu/a/*: 80\n"
	cleanJSON = `{"apiVersion":"v1","kind":"Thing","metadata":{"name":"a"},"spec":{"enabled":true,"to":{"eu/a/*":80}}}`
	weight    = `spec.to["eu/a/*"]`
)

func readString(text string) Set {
	return Read([]string{"-"}, strings.NewReader(text))
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	crlf := strings.ReplaceAll(cleanYAML, "\n", "\r\n")
	item := "- " + strings.ReplaceAll(strings.TrimSpace(cleanYAML), "\n", "\n  ") + "\n"
	spreadJSON := strings.Replace(cleanJSON, `"eu/a/*"`, "\n\t\"eu\\/a\\/*\"", 1)
	for name, test := range map[string]struct {
		text string
		line int
	}{
		"clean":            {cleanYAML, 8},
		"no last newline":  {strings.TrimSpace(cleanYAML), 8},
		"helm template":    {"---\n# Source: a/templates/empty.yaml\n---\n# Source: a/templates/a.yaml\n" + cleanYAML + "---\n", 8},
		"empty documents":  {"\n--- # none\n\n---\nnull\n---\n{}\n---\n" + cleanYAML + "...\n", 16},
		"not Kubernetes":   {"replicas: 3\n---\n- op: add\n- 3\n---\n" + cleanYAML, 13},
		"CRLF":             {"---\r\n" + crlf, 9},
		"CR":               {strings.ReplaceAll("---\n"+cleanYAML, "\n", "\r"), 9},
		"byte-order mark":  {"\ufeff---\n" + cleanYAML, 9},
		"UTF-16LE":         {utf16(t, unicode.LittleEndian, crlf), 8},
		"UTF-16BE":         {utf16(t, unicode.BigEndian, cleanYAML), 8},
		"Latin-1 comment":  {"# caf\xe9\n" + cleanYAML, 9},
		"yes":              {strings.Replace(cleanYAML, "true", "yes", 1), 8},
		"repeated key":     {cleanYAML + "    eu/a/*: 1\n    eu/a/*: 80\n", 10},
		"YAML list":        {"apiVersion: v1\nitems:\n" + item + "kind: List\n", 10},
		"list in a list":   {"kind: List\nitems:\n- kind: List\n  items:\n  - " + cleanJSON, 5},
		"anchor":           {"kind: List\nx: &to\n  eu/a/*: 80\nitems:\n- " + strings.Replace(cleanJSON, `{"eu/a/*":80}`, " *to", 1), 3},
		"merge key":        {"kind: List\nx: &a\n  eu/a/*: 80\ny: &b\n  eu/a/*: 1\nitems:\n- " + strings.Replace(cleanJSON, `"eu/a/*":80`, "<<: [*a, *b]", 1), 3},
		"flow":             {"{apiVersion: v1, kind: Thing, metadata: {name: a},\n spec: {enabled: true, to: {eu/a/*: 80}}}", 2},
		"JSON":             {"\n" + spreadJSON, 3},
		"JSON stream":      {"{}\n{}\n" + spreadJSON + "\n", 4},
		"JSON, separators": {"{}\n---\n" + cleanJSON, 3},
		"JSON list":        {"{\"items\": [{},\n" + spreadJSON + `], "kind": "List"}`, 3},
		"JSON array":       {"[\n" + spreadJSON + "]", 3},
		"JSON, UTF-16":     {utf16(t, unicode.LittleEndian, spreadJSON), 2},
		"JSON, repeated":   {strings.Replace(cleanJSON, `"eu/a/*":80`, "\"eu/a/*\":1,\n\"eu/a/*\":80", 1), 2},
	} {
		t.Run(name, func(t *testing.T) {
			set := readString(test.text)
			if len(set.Problems) > 0 || len(set.Objects) != 1 {
				t.Fatalf("got %d objects and problems %v", len(set.Objects), set.Problems)
			}
			if got := set.Objects[0].CanonicalJSON(); got != cleanJSON {
				t.Errorf("read %s", got)
			}
			if got := set.Objects[0].Positions(weight)[0].Line; got != test.line {
				t.Errorf("the weight is on line %d, want %d", got, test.line)
			}
		})
	}
}

func TestItemsOfATypedListInheritItsKind(t *testing.T) {
	set := readString(`{"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": {"name": "a"}}]}`)
	if len(set.Objects) != 1 || set.Objects[0].Kind != "Node" || set.Objects[0].APIVersion != "v1" {
		t.Errorf("got %+v", set.Objects)
	}
}

func TestAFieldThatIsNotWrittenTakesTheLineAroundIt(t *testing.T) {
	object := readString("# A comment.\n" + cleanYAML).Objects[0]
	for path, want := range map[string]int{"": 2, "status": 2, "spec.missing.deeper": 6, "spec.enabled[3]": 7, `spec.to["x"...]`: 8} {
		if got := object.Positions(path)[0].Line; got != want {
			t.Errorf("%q is on line %d, want %d", path, got, want)
		}
	}
}

func TestABrokenDocumentIsNamedWithItsLine(t *testing.T) {
	bomb := "a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 1000) + "]\n"
	for name, test := range map[string]struct{ text, want string }{
		"tab":              {"a:\n\tb: 1\n", "stdin:11: invalid YAML: found character that cannot start any token. Indent with spaces"},
		"no-break space":   {"a:\u00a01\nb: 2\n", "stdin:11: invalid YAML: mapping values are not allowed in this context. Replace the no-break space"},
		"Markdown":         {"```yaml\na: 1\n```\n", "stdin:10: invalid YAML: found character that cannot start any token. Remove the Markdown fence"},
		"indent":           {"a:\n  b: 1\n c: 2\nd: 3\n", "stdin:12: invalid YAML: did not find expected key"},
		"first line":       {"a: b: c\n", "stdin:10: invalid YAML: mapping values are not allowed"},
		"bare wildcard":    {"a: 1\nfrom: *\n", "stdin:11: invalid YAML: did not find expected alphabetic"},
		"unknown anchor":   {"a: 1\nb: *c\n", "stdin:11: invalid YAML: unknown anchor 'c'"},
		"control":          {"a: 1\nb: \x1b\n", "stdin:11: invalid YAML: control characters"},
		"text":             {"Error from server\n", "stdin:10: holds text"},
		"separator":        {"--- a: 1\n", "stdin:10: only a comment may follow"},
		"template block":   {"a: 1\n{{- if .Values.on }}\nb: 1\n---\n{{- end }}\n", "stdin:11: is an unrendered template"},
		"template value":   {"a: 1\nname: {{ .Release.Name }}\n", "stdin:11: is an unrendered template"},
		"Jinja":            {"a: 1\nname: {{ name }}\n", "stdin:11: is an unrendered template"},
		"expanded aliases": {bomb, "stdin:10: is over the limit of 32 MiB"},
		"own anchor":       {"a: &a [*a]\n", "stdin:10: invalid YAML: anchor 'a' value contains itself"},
		"deep":             {strings.Repeat("[", 20000) + "\n", "stdin:10: invalid YAML: exceeded max depth"},
		"deep lists":       {strings.Repeat("{items: [", 9) + strings.Repeat("]}", 9) + "\n", "stdin:10: has lists within lists"},
	} {
		t.Run(name, func(t *testing.T) {
			set := readString(cleanYAML + "---\n" + test.text + "---\n" + cleanYAML)
			if len(set.Problems) != 1 || !strings.HasPrefix(set.Problems[0].String(), test.want) {
				t.Errorf("got %v, want %q", set.Problems, test.want)
			}
			if len(set.Objects) != 2 {
				t.Errorf("got %d of the 2 objects around it", len(set.Objects))
			}
		})
	}
}

func TestBrokenJSON(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":    "stdin:3: invalid JSON: invalid character",
		"{\n\"a\": [1,\n":           "stdin:2: invalid JSON: unexpected end",
		"{}\n{}\n{\n\"a\" 1}":       "stdin:4: invalid JSON",
		"{{- if .Values.on }}\na: ": "stdin:1: is an unrendered template",
	} {
		if got := readString(text).Problems; len(got) != 1 || !strings.HasPrefix(got[0].String(), want) {
			t.Errorf("%q: got %v, want %q", text, got, want)
		}
	}
}

func TestFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"d/a.yaml", "d/b/c.YML", "d/e.json", "d/README.md", "d/.git/f.yaml", "named.txt"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(cleanJSON), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(os.Symlink("../named.txt", "d/link.yaml"), os.Symlink(".", "d/loop.yaml"), syscall.Mkfifo("d/pipe.yaml", 0o600)); err != nil {
		t.Fatal(err)
	}
	set := Read([]string{"d", "missing.yaml", "./d/a.yaml", "named.txt"}, nil)
	var files []string
	for _, object := range set.Objects {
		files = append(files, object.File())
	}
	if diff := cmp.Diff([]string{"d/a.yaml", "d/b/c.YML", "d/e.json", "d/link.yaml", "named.txt"}, files); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]Problem{{File: "missing.yaml", Message: "no such file or directory"}}, set.Problems); diff != "" {
		t.Error(diff)
	}
}

func TestEndlessInputStopsAtTheLimit(t *testing.T) {
	set := Read([]string{"/dev/zero"}, nil)
	if len(set.Problems) != 1 || !strings.Contains(set.Problems[0].Message, "256 MiB") {
		t.Errorf("got %v", set.Problems)
	}
}

// FuzzRead holds that any input gives lines within it, and that we find the objects kubectl's decoder does.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{cleanYAML + "---\n" + cleanYAML, cleanJSON + cleanJSON, "kind: &a A\nspec: {<<: {a: *a}}\n", "{a: 1}\n--- #\nkind: A"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		set := readString(text)
		for _, object := range set.Objects {
			if line := object.Positions(weight)[0].Line; line < 1 || line > len(text) {
				t.Errorf("line %d", line)
			}
		}
		if want, decoded := countAsKubectl(text); decoded && len(set.Problems) == 0 && len(set.Objects) < want {
			t.Errorf("got %d objects, and kubectl %d", len(set.Objects), want)
		}
	})
}

func countAsKubectl(text string) (count int, decoded bool) {
	decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); err != nil {
			return count, errors.Is(err, io.EOF) && !strings.Contains(text, "\r")
		}
		if strings.HasPrefix(string(document.Raw), `{"apiVersion":"v1","kind":"Thing"`) {
			count++
		}
	}
}
