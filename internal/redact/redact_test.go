package redact

import (
	"strings"
	"testing"
	"testing/iotest"
)

func TestRedaction(t *testing.T) {
	key := strings.Repeat("0f", 32)
	for text, want := range map[string]string{
		"join --token abcdef.0123456789abcdef \\\n":  "join --token abcdef.[redacted] \\\n",
		"--control-plane --certificate-key " + key:   "--control-plane --certificate-key [redacted]",
		"Using certificate key:\n" + key + "\nnext":  "Using certificate key:\n[redacted]\nnext",
		"proxy http://me:p@ss@192.0.2.1:3128 failed": "proxy http://me:[redacted]@192.0.2.1:3128 failed",
		"https://10.0.0.1:6443/ hash sha256:" + key:  "https://10.0.0.1:6443/ hash sha256:" + key,
	} {
		var got strings.Builder
		if Copy(&got, iotest.OneByteReader(strings.NewReader(text))); got.String() != want {
			t.Errorf("got %q, want %q", &got, want)
		}
	}
}
