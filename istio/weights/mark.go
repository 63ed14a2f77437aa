package weights

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/locality"
)

const markVersion = 1

// mark is the value of the weights annotation: what the balancer added to a spec, and where.
// It holds digests, not values, so an addition that someone has since edited counts as theirs.
type mark struct {
	Version   int        `json:"version"`
	Additions []addition `json:"additions"`
}

type addition struct {
	locality.Scope
	// Field, with its Digest, is the key that was added to the scope's localityLbSetting.
	Field  string `json:"field,omitempty"`
	Digest string `json:"digest,omitempty"`
	// Copy, with its CopyDigest, is set when an inherited block was copied to hold the field.
	Copy       copied `json:"copy,omitempty"`
	CopyDigest string `json:"copyDigest,omitempty"`
	// Empty names a key on the way that the user wrote as {} or [], and that must stay so.
	Empty string `json:"empty,omitempty"`
}

type copied string

const (
	copiedBalancer copied = "loadBalancer"
	copiedEntry    copied = "portEntry"
)

// additions is a parsed mark.
type additions map[locality.Scope]addition

// parseMark avoids encoding/json, because it runs in every review of a balanced rule.
func parseMark(text string) (additions, error) {
	if text == "" {
		return nil, nil
	}
	if !jsonread.Valid(text) {
		return nil, errors.New("not JSON")
	}
	if version := gjson.Get(text, "version").Int(); version != markVersion {
		return nil, fmt.Errorf("in format version %d, while this release reads version %d", version, markVersion)
	}
	var in jsonread.Reader
	listed := additions{}
	in.At(gjson.Parse(text), "additions", func(list gjson.Result) {
		in.List(list, func(_ int, item gjson.Result) {
			added := readAddition(&in, item)
			listed[added.Scope] = added
		})
	})
	if err := in.Err(); err != nil {
		return nil, fmt.Errorf("not in the balancer's format (%w)", err)
	}
	return listed, nil
}

func readAddition(in *jsonread.Reader, value gjson.Result) (added addition) {
	in.Object(value, func(key string, field gjson.Result) {
		switch key {
		case "subset":
			added.Subset = in.String(field)
		case "port":
			added.Port = uint32(in.Int(field))
		case "field":
			added.Field = in.String(field)
			if added.Field != distributeKey && added.Field != priorityKey {
				in.Fail("a field that the balancer writes")
			}
		case "digest":
			added.Digest = in.String(field)
		case "copy":
			added.Copy = copied(in.String(field))
		case "copyDigest":
			added.CopyDigest = in.String(field)
		case "empty":
			added.Empty = in.String(field)
		}
	})
	return added
}

// digest ignores spacing and the order of keys, which exports change.
func digest(value string) string {
	return digestAsIs(pretty.UglyInPlace(pretty.PrettyOptions([]byte(value), &pretty.Options{SortKeys: true})))
}

func digestAsIs(value []byte) string {
	sum := sha256.Sum256(value)
	return hex.EncodeToString(sum[:8])
}

// hasDigest tries the text as it is first: the API server writes it compact and sorted.
func hasDigest(value, want string) bool {
	return value != "" && (digestAsIs([]byte(value)) == want || digest(value) == want)
}

// mustJSON encodes one of our own types, which cannot fail.
func mustJSON[Value mark | []string](value Value) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
