package record

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRoundTrip(t *testing.T) {
	dir := t.TempDir()
	if err := Write(filepath.Join(dir, "a.json"), "text"); err != nil {
		t.Fatal(err)
	}
	if got, err := Read[string](os.DirFS(dir), "a.json"); got != "text" {
		t.Errorf("got %q, %v", got, err)
	}
	if info, _ := os.Stat(filepath.Join(dir, "a.json")); info.Mode() != 0o600 {
		t.Errorf("the mode is %s", info.Mode())
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	if err := Unmarshal([]byte(`{"version": 2, "data": {}}`), new(string)); err == nil || !strings.Contains(err.Error(), "newer Slipway") {
		t.Errorf("got %v", err)
	}
}
