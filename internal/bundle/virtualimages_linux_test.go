package bundle

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"slipway.dev/slipway/internal/image"
	"slipway.dev/slipway/internal/testkit/must"
)

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must.Succeed(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func fakeSlipway(t *testing.T, build string) string { return fileWith(t, "\x7fELF "+build) }

// tinyBundle has every image, and each of its programs is its own name.
func tinyBundle(t *testing.T) *Bundle {
	t.Helper()
	const libs = "usr/lib/any-linux-gnu/"
	binaries := t.TempDir()
	addImages := func(ctx context.Context, j job) error {
		root := rootFS(j.bundle.RootFS())
		for _, file := range slices.Concat(iptablesCommands(), []string{
			"sbin", "lib", "run", "etc/passwd", "etc/group", "etc/nsswitch.conf", "etc/os-release", "etc/protocols", "etc/services",
			"etc/ssl/certs/ca-certificates.crt", "usr/share/doc/libc6/copyright", "usr/bin/catatonit", "usr/sbin/nft", "usr/sbin/conntrack",
			libs + "libc.so.6", libs + "libresolv.so.2", libs + "libpthread.so.0", libs + "libdl.so.2", libs + "librt.so.1", libs + "xtables/one.so",
		}) {
			must.Succeed(t, makeDir(filepath.Dir(root.path(file)), 0o755))
			must.Succeed(t, writeText(root.path(file), []byte(filepath.Base(file))))
		}
		for _, program := range imageBinaries() {
			must.Succeed(t, writeText(filepath.Join(binaries, program), []byte(program)))
		}
		return j.bundle.buildImages(ctx, binaries)
	}
	return must.Value(fakeStore(t.TempDir(), &fakeBuilder{during: addImages}).Ensure(t.Context(), testVersion, nil))
}

// readImages returns an OCI archive's images, by the names that containerd gives them.
func readImages(t *testing.T, archive io.Reader) map[string]v1.Image {
	t.Helper()
	dir := t.TempDir()
	untar := exec.Command("tar", "-x", "-C", dir)
	untar.Stdin = archive
	must.Succeed(t, untar.Run())
	index := must.Value(layout.ImageIndexFromPath(dir))
	images := map[string]v1.Image{}
	for _, descriptor := range must.Value(index.IndexManifest()).Manifests {
		images[descriptor.Annotations[containerdNameAnnotation]] = must.Value(index.Image(descriptor.Digest))
	}
	return images
}

// contents returns what an image's files hold, and where its links lead.
func contents(t *testing.T, img v1.Image) map[string]string {
	t.Helper()
	flat := mutate.Extract(img)
	defer flat.Close()
	files := map[string]string{}
	for archive := tar.NewReader(flat); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		if must.Succeed(t, err); header.Typeflag != tar.TypeDir {
			files[header.Name] = header.Linkname + string(must.Value(io.ReadAll(archive)))
		}
	}
}

func wantSame[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestEveryNodeGetsTheVirtualName(t *testing.T) {
	b, slipway := tinyBundle(t), fakeSlipway(t, "one")
	var all, own bytes.Buffer
	must.Succeed(t, b.WriteImages(&all, slipway))
	must.Value(b.WriteOwnImages(&own, slipway))
	ownImages := readImages(t, &own)
	wantSame(t, "Slipway's images", slices.Sorted(maps.Keys(ownImages)), []string{image.CoreDNS, image.Etcd, image.Slipway, image.Virtual})
	for _, images := range []map[string]v1.Image{readImages(t, &all), ownImages} {
		wantSame(t, "the manifest", must.Value(images[image.Virtual].Digest()), must.Value(images[image.Slipway].Digest()))
	}
}

func TestNamedImages(t *testing.T) {
	b, slipway := tinyBundle(t), fakeSlipway(t, "one")
	nodeName := image.Node(testVersion.String())
	var all, named, again bytes.Buffer
	must.Succeed(t, b.WriteImages(&all, slipway))
	must.Succeed(t, b.WriteNamedImages(&named, slipway, []string{image.Virtual, nodeName}))
	must.Succeed(t, b.WriteNamedImages(&again, slipway, []string{nodeName, image.Virtual, nodeName}))
	if !bytes.Equal(named.Bytes(), again.Bytes()) {
		t.Error("two archives of the same images differ")
	}
	stored, images := readImages(t, &all), readImages(t, &named)
	wantSame(t, "the names", slices.Sorted(maps.Keys(images)), []string{nodeName, image.Virtual})

	node := images[nodeName]
	layers := func(img v1.Image) []v1.Descriptor { return must.Value(img.Manifest()).Layers }
	wantSame(t, "the shared layers", layers(node)[1:], []v1.Descriptor{layers(stored[image.KubeProxy])[2], layers(stored[image.Slipway])[2]})
	wantSame(t, "the entry point", must.Value(node.ConfigFile()).Config.Entrypoint, []string{"/usr/local/bin/slipway"})
	files := contents(t, node)
	for path, want := range map[string]string{"usr/bin/runc": "runc", "usr/local/bin/kube-proxy": "kube-proxy", "usr/local/bin/slipway": "\x7fELF one"} {
		wantSame(t, path, files[path], want)
	}

	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(again.Bytes())), nil }
	wantSame(t, "the node as Docker reads it", contents(t, must.Value(tarball.Image(open, new(must.Value(name.NewTag(nodeName)))))), files)

	wantError(t, b.WriteNamedImages(io.Discard, slipway, []string{image.Node("1.2.3")}), "cannot make the image")
	wantError(t, b.WriteNamedImages(io.Discard, slipway, nil), "no image")
	wantError(t, b.WriteNamedImages(io.Discard, fileWith(t, "Mach-O"), []string{image.Virtual}), "on Linux")
}

func TestInnerImages(t *testing.T) {
	var first, second, all bytes.Buffer
	must.Succeed(t, WriteInnerImages(&first, fileWith(t, "catatonit"), fileWith(t, "build")))
	must.Succeed(t, WriteInnerImages(&second, fileWith(t, "catatonit"), fileWith(t, "build")))
	if !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Error("two archives of equal programs differ")
	}
	images := readImages(t, &first)
	wantSame(t, "the names", slices.Sorted(maps.Keys(images)), []string{image.CoreDNS, image.Pause})
	wantSame(t, "CoreDNS's files", contents(t, images[image.CoreDNS]), map[string]string{"usr/local/bin/slipway": "build", "usr/local/bin/coredns": "slipway"})
	wantSame(t, "its entry point", must.Value(images[image.CoreDNS].ConfigFile()).Config.Entrypoint, []string{"/usr/local/bin/coredns"})
	must.Succeed(t, tinyBundle(t).WriteImages(&all, fakeSlipway(t, "one")))
	wantSame(t, "pause", must.Value(images[image.Pause].Digest()), must.Value(readImages(t, &all)[image.Pause].Digest()))

	wantError(t, WriteInnerImages(io.Discard, filepath.Join(t.TempDir(), "none"), fileWith(t, "build")), "pause program")
}
