package ruleschema

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/spelling"
)

// Constraints are what the CRD's schema demands of a value, beyond its type. They are extracted
// ahead of time, as the API server's own validator brings a CEL engine that every command would
// pay for at start-up.
type Constraints struct {
	Required []string `json:"required,omitempty"`
	// Exclusive holds groups of fields, of which at most one may be set.
	Exclusive [][]string `json:"exclusive,omitempty"`
	Enum      []string   `json:"enum,omitempty"`
	Minimum   *float64   `json:"minimum,omitempty"`
	Maximum   *float64   `json:"maximum,omitempty"`
	// MaxSize bounds a string's characters, a list's items or an object's keys.
	MaxSize int `json:"maxSize,omitempty"`
	// Duration demands one of at least a millisecond.
	Duration bool                    `json:"duration,omitempty"`
	Fields   map[string]*Constraints `json:"fields,omitempty"`
	Each     *Constraints            `json:"each,omitempty"`
}

//go:generate go run ./generate
//go:embed constraints.json
var constraintsJSON []byte

var specConstraints = sync.OnceValue(func() (constraints *Constraints) {
	if err := json.Unmarshal(constraintsJSON, &constraints); err != nil {
		panic(err)
	}
	return constraints
})

// validate takes nil constraints too, as no list may hold a null.
func (c *Constraints) validate(v value) {
	if !v.set() {
		v.refuse("is an empty item. Remove it.")
		return
	}
	if c == nil {
		c = &Constraints{}
	}
	size := utf8.RuneCountInString(v.Str)
	for key, child := range v.children {
		size++
		if c.Each != nil {
			c.Each.validate(child)
		} else {
			c.Fields[key].validate(child)
		}
	}
	if c.MaxSize > 0 && size > c.MaxSize {
		v.refuse("has a length of %d, and may have %d at most.", size, c.MaxSize)
	}
	if v.Type == gjson.JSON {
		c.validateFields(v)
	} else {
		c.validateScalar(v)
	}
}

func (c *Constraints) validateFields(v value) {
	for _, name := range c.Required {
		if !v.has(name) {
			v.field(name).refuse("is required.")
		}
	}
	for _, group := range c.Exclusive {
		set := slices.DeleteFunc(slices.Clone(group), func(name string) bool { return !v.has(name) })
		if len(set) > 1 {
			v.refuse("sets %s. Keep one of them.", strings.Join(set, " and "))
		}
	}
}

func (c *Constraints) validateScalar(v value) {
	switch {
	case c.Enum != nil && !slices.Contains(c.Enum, v.Str):
		if nearest := spelling.Nearest(v.Str, c.Enum); nearest != "" {
			v.refuse("cannot be %s. Did you mean %s?", v.quoted(), nearest)
		} else {
			v.refuse("cannot be %s. Use one of %s.", v.quoted(), strings.Join(c.Enum, ", "))
		}
	case c.Minimum != nil && v.Num < *c.Minimum:
		v.refuse("is %.30s, and must be at least %.0f.", v.Raw, *c.Minimum)
	case c.Maximum != nil && v.Num > *c.Maximum:
		v.refuse("is %.30s, and must be at most %.0f.", v.Raw, *c.Maximum)
	case c.Duration && v.duration() < time.Millisecond:
		v.refuse("is %s, and must be at least 1ms. Leave it out for the default.", v.quoted())
	}
}

// duration reports a value that is set but is no duration.
func (v value) duration() time.Duration {
	duration, err := time.ParseDuration(v.Str)
	if err != nil && v.set() {
		v.refuse(`is %s, and must be a duration such as "30s", "5m" or "1h".`, v.quoted())
	}
	return duration
}
