package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// split cuts a file into documents where kubectl does. Its own readers keep no line numbers.
func split(file, text string) []*document {
	if start := strings.TrimSpace(text); !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "[") {
		return splitYAML(file, text, 1)
	}
	var documents []*document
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
		documents = append(documents, &document{file: file, text: text[start:end], line: line + strings.Count(text[done:start], "\n"), isJSON: true})
		line, done = line+strings.Count(text[done:end], "\n"), end
	}
}

// afterJSON takes the text at which a JSON stream failed. Before the second value it may still
// be YAML: a flow mapping, or JSON between separators.
func afterJSON(file, rest string, line, decoded int) []*document {
	fault := &Problem{File: file, Line: line, Message: "invalid JSON"}
	if syntax, found := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(rest), new(json.RawMessage))); found {
		fault.Line += strings.Count(rest[:max(0, syntax.Offset-1)], "\n")
		fault.Message += ": " + syntax.Error()
	}
	if decoded > 1 {
		return []*document{{broken: fault}}
	}
	documents := splitYAML(file, rest, line)
	documents[0].asJSON = fault
	return documents
}

func splitYAML(file, text string, firstLine int) []*document {
	var documents []*document
	start, offset, number := 0, 0, firstLine
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(line, "---"); found {
			documents = append(documents, &document{file: file, text: text[start:offset], line: firstLine})
			if rest = strings.TrimSpace(rest); rest != "" && rest[0] != '#' {
				documents = append(documents, &document{broken: &Problem{file, number, "only a comment may follow the separator ---"}})
			}
			start, firstLine = offset+len(line), number+1
		}
		offset, number = offset+len(line), number+1
	}
	return append(documents, &document{file: file, text: text[start:], line: firstLine})
}
