package yamldoc

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

// hiddenCauses come from editors and web pages, and the parser's own words do not name them.
var hiddenCauses = []struct {
	pattern *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`^[ -]*\t\s*[^\s#]`), "this line is indented with a tab; use spaces"},
	{regexp.MustCompile(`^[ -]*\x{a0}|:\x{a0}`), "this line has a no-break space (U+00A0); use plain spaces"},
	{regexp.MustCompile("^```"), "this line is a Markdown fence; remove it"},
}

func syntaxFault(err error, data []byte) Fault {
	fault := Fault{Line: 1, Message: err.Error()}
	if parts := syntaxError.FindStringSubmatch(err.Error()); parts != nil {
		line, _ := strconv.Atoi(parts[1]) // The parser leaves the first line out.
		fault = Fault{Line: max(line, 1), Message: parts[2]}
	}
	switch {
	case strings.HasPrefix(fault.Message, "exceeded max depth"):
		fault.Message = fmt.Sprintf("values are nested deeper than the limit of %d levels", MaxDepth)
		return fault
	case strings.HasPrefix(fault.Message, "unknown anchor"):
		// The parser would quote the word, and it may be a password.
		return Fault{Message: "not valid YAML: an alias has no anchor; put a value that starts with * in quotes"}
	case strings.Contains(fault.Message, "UTF-"), strings.Contains(fault.Message, "control characters"):
		return Fault{Message: "not valid YAML: " + fault.Message + "; save the file as UTF-8"}
	case strings.Contains(fault.Message, "did not find expected"), strings.Contains(fault.Message, "not allowed in this context"):
		fault.Message += "; check the indentation and quotes from this line on"
	}
	fault.Message = "not valid YAML: " + fault.Message

	// The parser names the line on which the value around the fault began.
	lines := bytes.Split(data, []byte("\n"))
	first, last := fault.Line, fault.Line+1
	if strings.Contains(fault.Message, "tab character") {
		last = len(lines)
	} else if strings.Contains(fault.Message, "not allowed in this context") {
		first = max(first-1, 1)
	}
	for i := first; i <= min(last, len(lines)); i++ {
		for _, cause := range hiddenCauses {
			if cause.pattern.Match(lines[i-1]) {
				return Fault{Line: i, Message: "not valid YAML: " + cause.message}
			}
		}
	}
	return fault
}
