package vmimage

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/pinnedtls"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestMain(m *testing.M) { os.Exit(testkit.RunIsolated(m, func() error { return nil })) }

func tarOf(t *testing.T, name string, content []byte) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	must.Succeed(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
	_, err := w.Write(content)
	must.Succeed(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

func archiveOf(t *testing.T, program string) ([]byte, Image) {
	archive := tarOf(t, "blobs/sha256/layer", tarOf(t, bootdata.SlipwayPath[1:], []byte(program)))
	return archive, Image{Digest: fmt.Sprintf("%x", sha256.Sum256(archive)), Layer: "layer"}
}

// install runs a script as a VM would, but in a folder of the test's, and returns the program that it leaves.
func install(t *testing.T, image Image, script string, input []byte) (program, output string) {
	dir := t.TempDir()
	command := exec.CommandContext(t.Context(), "sh", "-c", strings.ReplaceAll(script, bootdata.ImagesDir, dir))
	command.Stdin = bytes.NewReader(input)
	printed, _ := command.CombinedOutput() // What it leaves tells.
	content, _ := os.ReadFile(filepath.Join(dir, image.Digest, "slipway"))
	return string(content), string(printed)
}

func TestFetchPassesOverWhatIsNotTheImage(t *testing.T) {
	genuine, image := archiveOf(t, "genuine")
	damaged, _ := archiveOf(t, "damaged")
	key := pinnedtls.NewKey()
	serve := func(key pinnedtls.Key, archive []byte) string {
		shelf := Shelf(t.TempDir())
		must.Succeed(t, os.MkdirAll(filepath.Dir(shelf.Archive(image.Digest)), 0o755))
		must.Succeed(t, os.WriteFile(shelf.Archive(image.Digest), archive, 0o644))
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must.Succeed(t, err)
		t.Cleanup(func() { listener.Close() })
		go func() { _ = shelf.Serve(listener, key) }()
		return listener.Addr().String()
	}
	offer := Offer{Image: image, Pin: key.Pin(), Addresses: []string{serve(pinnedtls.NewKey(), genuine), serve(key, damaged), serve(key, genuine)}}
	program, output := install(t, image, offer.FetchScript(), nil)
	if program != "genuine" || !strings.Contains(output, "pinned public key") || !strings.Contains(output, "FAILED") {
		t.Errorf("got %q:\n%s", program, output)
	}
}

func TestReceiveChecksTheDigest(t *testing.T) {
	genuine, image := archiveOf(t, "genuine")
	damaged, _ := archiveOf(t, "damaged")
	for want, archive := range map[string][]byte{"genuine": genuine, "": damaged} {
		if program, output := install(t, image, image.ReceiveScript(), archive); program != want {
			t.Errorf("got %q, want %q:\n%s", program, want, output)
		}
	}
}
