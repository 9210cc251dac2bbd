package boot

import (
	"bufio"
	"io"
	"regexp"
)

// In each pattern, the two groups are what stays on either side of the secret.
var secretPatterns = []*regexp.Regexp{
	regexp.MustCompile(`(\b[a-z0-9]{6}\.)[a-z0-9]{16}(\b)`),       // a bootstrap token
	regexp.MustCompile(`(?i)(certificate.?key\W+)[0-9a-f]{64}()`), // a certificate key, as an argument
	regexp.MustCompile(`(?m)^([ \t]*)[0-9a-f]{64}([ \t]*)$`),      // and as kubeadm prints it
	regexp.MustCompile(`(://[^/\s:@]+:)[^/\s]+(@)`),               // a proxy's password
}

func redact(text string) string {
	for _, pattern := range secretPatterns {
		text = pattern.ReplaceAllString(text, "${1}[redacted]${2}")
	}
	return text
}

// copyRedacted copies by lines, so that a secret split between two writes is still seen.
func copyRedacted(to io.Writer, from io.Reader) {
	lines := bufio.NewReaderSize(from, 1<<20)
	for {
		line, err := lines.ReadSlice('\n')
		// A full disk must not block the command, so reading goes on.
		_, _ = io.WriteString(to, redact(string(line)))
		if err != nil && len(line) < lines.Size() {
			return
		}
	}
}
