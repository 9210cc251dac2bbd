package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"slipway.dev/slipway/internal/testkit/must"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func TestAnArchiveDependsOnlyOnItsContents(t *testing.T) {
	program, licence := file{name: "slipway", data: []byte("code"), executable: true}, file{name: "LICENSE", data: []byte("terms")}
	one, err := archive("top", noon, []file{program, licence})
	must.Succeed(t, err)
	other, err := archive("top", noon.In(time.FixedZone("east", 3600)), []file{licence, program})
	must.Succeed(t, err)
	if !bytes.Equal(one, other) {
		t.Error("the order of the files or the time zone changed the archive")
	}

	zipped, err := gzip.NewReader(bytes.NewReader(one))
	must.Succeed(t, err)
	if !zipped.ModTime.IsZero() || zipped.Name != "" {
		t.Errorf("gzip's header holds %+v", zipped.Header)
	}
	var got []string
	for packed := tar.NewReader(zipped); ; {
		h, err := packed.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		must.Succeed(t, err)
		data, err := io.ReadAll(packed)
		must.Succeed(t, err)
		got = append(got, fmt.Sprintf("%s %o %d%s:%d%s %s %s", h.Name, h.Mode, h.Uid, h.Uname, h.Gid, h.Gname, h.ModTime.UTC().Format(time.DateTime), data))
	}
	want := []string{"top/ 755 0:0 2026-03-04 12:00:00 ", "top/LICENSE 644 0:0 2026-03-04 12:00:00 terms", "top/slipway 755 0:0 2026-03-04 12:00:00 code"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestChecksums(t *testing.T) {
	want := `ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  a
e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855  b
`
	if diff := cmp.Diff(want, string(checksums([]file{{name: "b"}, {name: "a", data: []byte("abc")}}))); diff != "" {
		t.Error(diff)
	}
}
