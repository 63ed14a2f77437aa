// Package terminal prints users' text so that it stays text, and colours ours where a person reads it.
package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"
)

// Escape spells out control characters, line breaks and invisible marks as Go would.
func Escape(text string) string {
	return replaceUnprintable(strings.ToValidUTF8(text, string(utf8.RuneError)), func(r rune) string {
		return strings.Trim(strconv.QuoteRune(r), "'")
	})
}

func replaceUnprintable(text string, spell func(rune) string) string {
	first := strings.IndexFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
	if first < 0 {
		return text
	}
	var escaped strings.Builder
	escaped.WriteString(text[:first])
	for _, r := range text[first:] {
		if strconv.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString(spell(r))
		}
	}
	return escaped.String()
}

// WriteJSON writes indented JSON. It also escapes the controls that JSON allows and terminals obey.
func WriteJSON[Value any](out io.Writer, value Value) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(out, replaceUnprintable(encoded.String(), func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		var escape []byte
		for _, unit := range utf16.AppendRune(nil, r) {
			escape = fmt.Appendf(escape, `\u%04x`, unit)
		}
		return string(escape)
	}))
	return err
}

// Style is a Select Graphic Rendition code. The zero value is plain.
type Style string

// The styles that several commands share.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "1;31"
	Green  Style = "32"
	Yellow Style = "1;33"
)

// Palette applies styles, or leaves text plain if it is false.
type Palette bool

// PaletteFor is plain in a pipe, under NO_COLOR and on a dumb terminal.
func PaletteFor(out io.Writer) Palette {
	file, isFile := out.(*os.File)
	return Palette(isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// Paint styles text that is already escaped.
func (p Palette) Paint(style Style, text string) string {
	if !p || style == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Count words a number of things: "1 file", "2 files".
func Count[Number int | int64](number Number, noun string) string {
	if number != 1 {
		noun += "s"
	}
	return fmt.Sprint(number, " ", noun)
}
