package bundle

import (
	"archive/tar"
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func exported(t *testing.T) (*Bundle, []byte) {
	t.Helper()
	s := fakeStore(t.TempDir(), &fakeBuilder{content: "payload"})
	b := must.Value(s.Ensure(t.Context(), testVersion, nil))
	var archive bytes.Buffer
	must.Succeed(t, s.Export(t.Context(), b, &archive))
	return b, archive.Bytes()
}

func TestExportThenImport(t *testing.T) {
	want, archive := exported(t)
	s := Open(t.TempDir(), Options{DebianMirror: "unusable"})
	wantError(t, s.Check(testVersion).Err(), debianMirrorVar)
	for range 2 {
		got := must.Value(s.Import(t.Context(), bytes.NewReader(archive), nil))
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Bundle{})); diff != "" {
			t.Error(diff)
		}
		must.Succeed(t, s.Verify(t.Context(), got))
	}
	// With the bundle cached, nothing that a build needs matters.
	must.Succeed(t, s.Check(testVersion).Err())
	if got := must.Value(s.Ensure(t.Context(), testVersion, nil)); got.ID != want.ID {
		t.Errorf("Ensure gave %s, want the imported %s", got.ID, want.ID)
	}
}

func wantRefused(t *testing.T, archive []byte, text string) {
	t.Helper()
	s := Open(t.TempDir(), Options{})
	_, err := s.Import(t.Context(), bytes.NewReader(archive), nil)
	wantError(t, err, text)
	wantNothingCached(t, s)
}

func TestImportRefusesDamage(t *testing.T) {
	_, archive := exported(t)
	edit := func(from, to string) []byte { return bytes.Replace(archive, []byte(from), []byte(to), 1) }
	const trailer = 1024
	var extra bytes.Buffer
	must.Succeed(t, addText(tar.NewWriter(&extra), "extra", nil))

	for want, archive := range map[string][]byte{
		"does not match its checksum": edit("payload", "paylOad"),
		"do not match the ID":         edit(`"runc"`, `"crun"`),
		"use a newer Slipway":         edit(`"format": 1`, `"format": 2`),
		"this computer is":            edit(`"arch": "`+runtime.GOARCH[:3], `"arch": "mip`),
		"tar header is invalid":       edit("rootfs/tmp/\x00", "rootfs/tmq/\x00"),
		"ends too early":              archive[:len(archive)-trailer-510],
		"does not belong":             append(bytes.Clone(archive[:len(archive)-trailer]), extra.Bytes()...),
		"is not an archive from":      []byte("kind: Cluster\n"),
	} {
		t.Run(want, func(t *testing.T) { wantRefused(t, archive, want) })
	}
}

func TestImportRefusesEveryTruncation(t *testing.T) {
	_, archive := exported(t)
	lastContent := len(bytes.TrimRight(archive, "\x00"))
	random := rand.New(rand.NewPCG(1, 2))
	for cut := 0; cut < lastContent; cut += 256 {
		wantRefused(t, archive[:cut], "archive")
		wantRefused(t, archive[:random.IntN(lastContent)], "archive")
	}
}

func TestImportRefusesWhatEscapes(t *testing.T) {
	dir := func(name string) entry { return entry{Path: name, Type: typeDir, Mode: 0o755} }
	link := func(name, target string) entry { return entry{Path: name, Type: typeLink, Target: target} }
	outside := t.TempDir()
	for name, test := range map[string]struct {
		files inventory
		want  string
	}{
		"parent path":         {inventory{dir("../x")}, "not a plain path"},
		"absolute path":       {inventory{dir(outside + "/x")}, "not a plain path"},
		"absolute link":       {inventory{link("rootfs/a", outside)}, "leads outside"},
		"climbing link":       {inventory{link("rootfs/a", "../..")}, "leads outside"},
		"climb through links": {inventory{link("rootfs/a", "."), link("rootfs/b", "a/..")}, "leads outside"},
		"link beside rootfs":  {inventory{link("images", "rootfs")}, "leads outside"},
		"entry under a link":  {inventory{link("rootfs/a", "."), dir("rootfs/a/b")}, "not in a folder"},
		"link, then a folder": {inventory{link("rootfs/a", "."), dir("rootfs/a")}, "listed twice"},
		"over the manifest":   {inventory{{Path: manifestName, Type: typeFile}}, "listed twice"},
		"device":              {inventory{{Path: "rootfs/a", Type: typeSpecial}}, "not a file"},
		"setuid":              {inventory{{Path: "rootfs/a", Type: typeFile, Mode: 0o4755}}, "setuid"},
	} {
		t.Run(name, func(t *testing.T) {
			// The archive is consistent, so only its paths can be the reason.
			files := append(inventory{dir(rootFSDir)}, test.files...)
			b := &Bundle{KubernetesVersion: testVersion, Arch: runtime.GOARCH, dir: t.TempDir()}
			must.Succeed(t, b.describe(files))
			var archive bytes.Buffer
			w := tar.NewWriter(&archive)
			for _, list := range []string{manifestName, inventoryName} {
				must.Succeed(t, addText(w, list, must.Value(b.readPart(list))))
			}
			for _, e := range files {
				must.Succeed(t, w.WriteHeader(e.header()))
			}
			must.Succeed(t, w.Close())
			wantRefused(t, archive.Bytes(), test.want)
		})
	}
}

func TestListNamesABundleOfANewerFormat(t *testing.T) {
	s := fakeStore(t.TempDir(), &fakeBuilder{})
	b := must.Value(s.Ensure(t.Context(), testVersion, nil))
	newer := strings.Replace(string(must.Value(b.readPart(manifestName))), `"format": 1`, `"format": 2`, 1)
	must.Succeed(t, b.writeLists([]byte(newer), nil))
	bundles, err := s.List()
	wantError(t, err, "bundle "+b.ID+": it has format 2")
	if len(bundles) != 0 || errors.Is(err, ErrDamaged) {
		t.Errorf("List() = %v, %v", bundles, err)
	}
}

// The fixture is an export of format 1, with small stand-ins for the programs.
func TestFormat1Opens(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the fixture is a bundle for amd64")
	}
	cache := t.TempDir()
	imported := must.Value(Open(cache, Options{}).Import(t.Context(), bytes.NewReader(testkit.Fixture(t, "testdata/format1.tar")), nil))
	s := Open(cache, Options{})
	cached := must.Value(s.List())
	if len(cached) != 1 || cached[0].ID != imported.ID || cached[0].KubernetesVersion.String() != "1.34.3" || len(cached[0].Packages) != 1 {
		t.Fatalf("the cache holds %+v", cached)
	}
	must.Succeed(t, s.Verify(t.Context(), cached[0]))
	if got := string(must.Value(os.ReadFile(cached[0].Binary("kubelet")))); got != "kubelet payload" {
		t.Errorf("kubelet holds %q", got)
	}
}
