package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
)

const byteOrderMark = "\ufeff"

// jsonEscape matches escapes, a surrogate pair as one. The YAML parser lacks those and \/.
var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\.`)

// asYAML rewrites what the YAML parser would refuse, and keeps every line where
// it is: the marks of files that were joined, and JSON as jq and Python write it.
func asYAML(data []byte) []byte {
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte(byteOrderMark)), []byte("\n"+byteOrderMark), []byte("\n"))
	var out []byte
	decoder := json.NewDecoder(bytes.NewReader(data))
	for start := 0; ; start = int(decoder.InputOffset()) {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return jsonEscape.ReplaceAllFunc(out, unescape)
		} else if err != nil {
			return data
		}
		space := data[start : int(decoder.InputOffset())-len(value)]
		out = append(out, bytes.Repeat([]byte("\n"), max(bytes.Count(space, []byte("\n")), min(start, 1)))...)
		out = append(append(out, "--- "...), value...)
	}
}

func unescape(escape []byte) []byte {
	var text string
	if isPair := len(escape) > len(`\.`); !isPair && escape[1] != '/' || json.Unmarshal([]byte(`"`+string(escape)+`"`), &text) != nil {
		return escape
	}
	return []byte(text)
}
