package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Stream cuts at most limit bytes of YAML or JSON into documents, whatever the text's encoding and
// line ends. What cannot be read becomes a document that reports why.
func Stream(file string, in io.Reader, limit int) []*Document {
	text, err := readText(in, limit)
	if err != nil {
		return []*Document{{broken: new(fileProblem(file, err))}}
	}
	return split(file, text)
}

func readText(in io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(in, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("is over the limit of %d MiB for a file", limit>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	text := string(data)
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	return text, err
}

// split cuts a file into documents where kubectl does. Its own readers keep no line numbers.
func split(file, text string) []*Document {
	if start := strings.TrimSpace(text); !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "[") {
		return splitYAML(file, text, 1)
	}
	var documents []*Document
	decoder := json.NewDecoder(strings.NewReader(text))
	line, done := 1, 0
	for {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return documents
		}
		if err != nil {
			return append(documents, afterJSON(file, text[done:], line, len(documents))...)
		}
		end := int(decoder.InputOffset())
		start := end - len(value)
		line += strings.Count(text[done:start], "\n")
		documents = append(documents, &Document{file: file, text: text[start:end], line: line, isJSON: true})
		line += strings.Count(text[start:end], "\n")
		done = end
	}
}

// afterJSON takes the text at which a JSON stream failed. Before the second value it may still
// be YAML: a flow mapping, or JSON between separators.
func afterJSON(file, rest string, line, decoded int) []*Document {
	fault := &Problem{File: file, Line: line, Message: "invalid JSON"}
	if syntax, found := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(rest), new(json.RawMessage))); found {
		fault.Line += strings.Count(rest[:max(0, syntax.Offset-1)], "\n")
		fault.Message += ": " + syntax.Error()
	}
	if decoded > 1 {
		return []*Document{{text: rest, broken: fault}}
	}
	documents := splitYAML(file, rest, line)
	documents[0].asJSON = fault
	return documents
}

func splitYAML(file, text string, firstLine int) []*Document {
	var documents []*Document
	start, offset, number := 0, 0, firstLine
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(line, "---"); found {
			documents = append(documents, &Document{file: file, text: text[start:offset], line: firstLine})
			rest = strings.TrimSpace(rest)
			if rest != "" && rest[0] != '#' {
				fault := &Problem{file, number, "only a comment may follow the separator ---"}
				documents = append(documents, &Document{broken: fault})
			}
			start, firstLine = offset+len(line), number+1
		}
		offset += len(line)
		number++
	}
	return append(documents, &Document{file: file, text: text[start:], line: firstLine})
}
