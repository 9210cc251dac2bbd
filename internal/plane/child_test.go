package plane

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/testkit/must"
)

func TestLastWordsNameTheCause(t *testing.T) {
	frames := func(n int) string { return strings.Repeat("\nframe", n) }
	crash := "panic: no such entry" + frames(40) + "\n"
	for name, test := range map[string]struct {
		log     string
		earlier int
		want    string
	}{
		"an error":              {"starting\nthe disk is full\n", 0, "starting\nthe disk is full"},
		"a panic":               {"starting\n" + crash, 0, "panic: no such entry" + frames(14)},
		"a panic at once":       {"old\n" + crash, len("old\n"), "panic: no such entry" + frames(14)},
		"another run's panic":   {crash + "the disk is full\n", len(crash), "frame" + frames(13) + "\nthe disk is full"},
		"a panic, once rotated": {crash, 20 << 20, "panic: no such entry" + frames(14)},
	} {
		path := filepath.Join(t.TempDir(), "etcd.log")
		must.Succeed(t, os.WriteFile(path, []byte(test.log), 0o600))
		must.Equal(t, name, lastWords(path, int64(test.earlier)), test.want)
	}
}
