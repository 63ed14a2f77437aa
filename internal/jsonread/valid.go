package jsonread

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// MaxDepth is the nesting that encoding/json, and so the API server, allows.
const MaxDepth = 10000

// Valid reports whether text is JSON nested no deeper than MaxDepth. gjson's check is the
// faster one but recurses without limit, so it only gets text with too few brackets to hurt.
func Valid(text string) bool {
	if len(text) <= MaxDepth || strings.Count(text, "{")+strings.Count(text, "[") <= MaxDepth {
		return gjson.Valid(text)
	}
	return json.Valid([]byte(text))
}

// maxCompared is deeper than any Kubernetes object. It bounds Equal's rescanning of nested values.
const maxCompared = 32

// Equal compares two valid values. Spacing, escapes, the order of keys and null fields do not count.
func Equal(a, b gjson.Result) bool {
	return equal(a, b, maxCompared)
}

// EqualExcept compares two objects, leaving one field out.
func EqualExcept(a, b gjson.Result, skipped string) bool {
	return equalFields(a, b, maxCompared, skipped)
}

func equal(a, b gjson.Result, depth int) bool {
	switch {
	case a.Raw == b.Raw:
		return true
	case a.Type != b.Type || a.IsArray() != b.IsArray() || depth == 0:
		return false
	case a.IsObject():
		return equalFields(a, b, depth-1)
	case a.IsArray():
		return equalItems(a, b, depth-1)
	default:
		return a.Str == b.Str && a.Num == b.Num
	}
}

// These keep only the text of one side's members, since a value may have a million.

func equalItems(a, b gjson.Result, depth int) bool {
	var rest []string
	for item := range a.Values() {
		rest = append(rest, item.Raw)
	}
	for item := range b.Values() {
		if len(rest) == 0 || rest[0] != item.Raw && !equal(gjson.Parse(rest[0]), item, depth) {
			return false
		}
		rest = rest[1:]
	}
	return len(rest) == 0
}

func equalFields(a, b gjson.Result, depth int, skipped ...string) bool {
	counts := func(key, field gjson.Result) bool {
		return field.Type != gjson.Null && !slices.Contains(skipped, key.Str)
	}
	rest := map[string]string{}
	for key, field := range a.All() {
		if counts(key, field) {
			rest[key.Str] = field.Raw
		}
	}
	for key, field := range b.All() {
		if !counts(key, field) {
			continue
		}
		if rest[key.Str] != field.Raw && !equal(gjson.Parse(rest[key.Str]), field, depth) {
			return false
		}
		delete(rest, key.Str)
	}
	return len(rest) == 0
}

// MayMention reports false only if no key or string in the JSON holds a word of letters. Searching is
// many times quicker than parsing.
func MayMention(text, word string) bool {
	if strings.Contains(text, word) {
		return true
	}
	// Encoders escape <, > and &, which are under 0x40. Letters are not, and seldom are escaped.
	for more := true; more; {
		if _, text, more = strings.Cut(text, `u00`); text != "" && text[0] >= '4' && text[0] <= '7' {
			return true
		}
	}
	return false
}

// Same compares two values, whatever their spacing and order of keys.
func Same(a, b string) bool {
	return Equal(gjson.Parse(a), gjson.Parse(b))
}
