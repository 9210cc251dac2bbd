// Package redact takes secrets out of text that people will read.
package redact

import (
	"bufio"
	"io"
	"regexp"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// In each pattern, the two groups are what stays on either side of the secret.
var patterns = []*regexp.Regexp{
	regexp.MustCompile(`(\b[a-z0-9]{6}\.)[a-z0-9]{16}(\b)`),       // a bootstrap token
	regexp.MustCompile(`(?i)(certificate.?key\W+)[0-9a-f]{64}()`), // a certificate key, as an argument
	regexp.MustCompile(`(?m)^([ \t]*)[0-9a-f]{64}([ \t]*)$`),      // and as kubeadm prints it
	regexp.MustCompile(`(://[^/\s:@]+:)[^/\s]+(@)`),               // a proxy's password
}

// Text removes the secrets that can be told by their shape.
func Text(text string) string {
	for _, pattern := range patterns {
		text = pattern.ReplaceAllString(text, "${1}"+Mark+"${2}")
	}
	return text
}

// Copy copies by lines, so that a secret split between two writes is still seen.
func Copy(to io.Writer, from io.Reader) {
	lines := bufio.NewReaderSize(from, 1<<20)
	for {
		line, err := lines.ReadSlice('\n')
		// A full disk must not block the writer, so reading goes on.
		_, _ = io.WriteString(to, Text(string(line)))
		if err != nil && len(line) < lines.Size() {
			return
		}
	}
}
