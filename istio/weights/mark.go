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

	// storedCopy is set only while a user's update is stripped.
	storedCopy string
}

type copied string

const (
	copiedBalancer copied = "loadBalancer"
	copiedEntry    copied = "portEntry"
)

// additions is a parsed mark.
type additions map[locality.Scope]addition

var errFormat = errors.New("not in the balancer's format")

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
	var parsed mark
	if err := json.Unmarshal([]byte(text), &parsed); err != nil {
		return nil, errFormat
	}
	listed := additions{}
	for _, added := range parsed.Additions {
		if added.Field != "" && added.Field != distributeKey && added.Field != priorityKey {
			return nil, errFormat
		}
		listed[added.Scope] = added
	}
	return listed, nil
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
