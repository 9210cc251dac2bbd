package backup

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit/must"
)

func sampleContents() Contents {
	return Contents{
		Taken: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		Cluster: &v1alpha1.Cluster{
			ObjectMeta: metav1.ObjectMeta{Name: "demo", Annotations: map[string]string{v1alpha1.IDAnnotation: "abcde12345"}},
			Spec:       v1alpha1.ClusterSpec{KubernetesVersion: "1.34"},
			Status:     v1alpha1.ClusterStatus{Endpoint: "127.0.0.1:40123"},
		},
		Secrets: []*corev1.Secret{{ObjectMeta: metav1.ObjectMeta{Name: "demo-ca"}, Data: map[string][]byte{"tls.key": []byte("not a key")}}},
	}
}

// sampleSnapshot ends with its hash, as etcd's do.
func sampleSnapshot() []byte {
	data := make([]byte, 512)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	sum := sha256.Sum256(data)
	return append(data, sum[:]...)
}

func streamOf(data []byte) Snapshot {
	return Snapshot{Reader: bytes.NewReader(data), Size: int64(len(data))}
}

func writeSample(t *testing.T, recipients ...age.Recipient) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "demo.backup")
	if err := Write(path, sampleContents(), streamOf(sampleSnapshot()), recipients); err != nil {
		t.Fatal(err)
	}
	return path
}

func requireSample(t *testing.T, file *File) {
	t.Helper()
	defer file.Close()
	if diff := cmp.Diff(sampleContents(), file.Contents); diff != "" {
		t.Fatalf("the contents changed (-want +got):\n%s", diff)
	}
	if !bytes.Equal(must.Value(io.ReadAll(must.Value(file.Snapshot()))), sampleSnapshot()) {
		t.Fatal("the snapshot changed")
	}
}

func TestRoundTrip(t *testing.T) {
	path := writeSample(t)
	if mode := must.Value(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("the mode is %v", mode)
	}
	if entries := must.Value(os.ReadDir(filepath.Dir(path))); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
	file := must.Value(Open(path, nil))
	if err := os.RemoveAll(filepath.Dir(path)); err != nil {
		t.Fatal(err)
	}
	requireSample(t, file)
}

// The fixture is never written again: people keep their backups for longer than a release.
func TestOpensFormat1(t *testing.T) {
	requireSample(t, must.Value(Open("testdata/format1.backup", nil)))
}

func TestEncryption(t *testing.T) {
	first, second, other := must.Value(age.GenerateX25519Identity()), must.Value(age.GenerateX25519Identity()), must.Value(age.GenerateX25519Identity())
	hybrid := must.Value(age.GenerateHybridIdentity())
	keyFile := func(key string) []string {
		path := filepath.Join(t.TempDir(), "key.txt")
		if err := os.WriteFile(path, []byte("# a comment\n"+key+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return []string{path}
	}
	byKeys := writeSample(t, must.Value(Recipients([]string{first.Recipient().String(), second.Recipient().String()}, ""))...)
	byHybrid := writeSample(t, must.Value(Recipients([]string{hybrid.Recipient().String()}, ""))...)
	quick := must.Value(Recipients(nil, "open sesame"))
	quick[0].(*age.ScryptRecipient).SetWorkFactor(4)
	byPassphrase := writeSample(t, quick...)

	for name, test := range map[string]struct {
		path       string
		keyFiles   []string
		passphrase string
		want       error
	}{
		"first key":              {path: byKeys, keyFiles: keyFile(first.String())},
		"second key":             {path: byKeys, keyFiles: keyFile(second.String()), passphrase: "unused"},
		"post-quantum key":       {path: byHybrid, keyFiles: keyFile(hybrid.String())},
		"passphrase":             {path: byPassphrase, passphrase: "open sesame"},
		"no key":                 {path: byKeys, want: ErrEncrypted},
		"wrong key":              {path: byKeys, keyFiles: keyFile(other.String()), want: ErrWrongKey},
		"wrong passphrase":       {path: byPassphrase, passphrase: "open barley", want: ErrWrongKey},
		"a key for a passphrase": {path: byPassphrase, keyFiles: keyFile(first.String()), want: ErrWrongKey},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := Open(test.path, must.Value(Identities(test.keyFiles, test.passphrase)))
			if !errors.Is(err, test.want) {
				t.Fatalf("got %v, want %v", err, test.want)
			}
			if err == nil {
				requireSample(t, file)
			}
		})
	}
}

func TestPrivateKeyAsRecipientIsNotRepeated(t *testing.T) {
	private := must.Value(age.GenerateX25519Identity()).String()
	if _, err := Recipients([]string{private}, ""); err == nil || strings.Contains(err.Error(), private) {
		t.Fatalf("got %v", err)
	}
}

func TestDamage(t *testing.T) {
	key := must.Value(age.GenerateX25519Identity())
	for name, recipients := range map[string][]age.Recipient{"plain": nil, "encrypted": {key.Recipient()}} {
		t.Run(name, func(t *testing.T) {
			path := writeSample(t, recipients...)
			whole := must.Value(os.ReadFile(path))
			open := func(data []byte) (*File, error) {
				if err := os.WriteFile(path, data, 0o600); err != nil {
					t.Fatal(err)
				}
				return Open(path, []age.Identity{key})
			}
			random := rand.New(rand.NewPCG(1, 2))
			for i := range whole {
				if _, err := open(whole[:i]); !errors.Is(err, ErrDamaged) {
					t.Fatalf("cut to %d of %d bytes: got %v", i, len(whole), err)
				}
				flipped := slices.Clone(whole)
				flipped[i] ^= 1 << random.IntN(8)
				// A few bits, such as gzip's time stamp, carry nothing.
				if file, err := open(flipped); err == nil {
					requireSample(t, file)
				}
			}
		})
	}
}

func TestChecksumsCatchAnEditedArchive(t *testing.T) {
	path := writeSample(t)
	file := must.Value(Open(path, nil))
	defer file.Close()
	archive := must.Value(io.ReadAll(must.Value(file.rewind()).stream))
	var edited bytes.Buffer
	zipped := gzip.NewWriter(&edited)
	must.Value(zipped.Write(bytes.Replace(archive, []byte("40123"), []byte("40124"), 1)))
	if err := errors.Join(zipped.Close(), os.WriteFile(path, edited.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path, nil); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "checksums") {
		t.Fatalf("got %v", err)
	}
}

func TestNewerFormat(t *testing.T) {
	file := must.Value(os.Create(filepath.Join(t.TempDir(), "new.backup")))
	if err := errors.Join(writeArchive(file, manifest{Format: format + 1}, streamOf(nil)), file.Close()); err != nil {
		t.Fatal(err)
	}
	_, err := Open(file.Name(), nil)
	if _, newer := errors.AsType[*NewerError](err); !newer {
		t.Fatalf("got %v", err)
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	wrongHash := sampleSnapshot()
	wrongHash[7]++
	for name, snapshot := range map[string]Snapshot{
		"etcd's hash is wrong":  streamOf(wrongHash),
		"the stream ends early": {Reader: bytes.NewReader(sampleSnapshot()[:100]), Size: 544},
		"the stream breaks":     {Reader: iotest.ErrReader(errors.New("connection reset")), Size: 544},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			err := Write(filepath.Join(dir, "demo.backup"), sampleContents(), snapshot, nil)
			if left := must.Value(os.ReadDir(dir)); err == nil || len(left) > 0 {
				t.Fatalf("got %v, and the folder holds %v", err, left)
			}
		})
	}
}

func TestNeverOverwrites(t *testing.T) {
	path, late := writeSample(t), writeSample(t)
	if err := Write(path, Contents{}, streamOf(nil), nil); err == nil || !strings.Contains(err.Error(), "exists") {
		t.Errorf("Write: got %v", err)
	}
	if err := publish(late, path); err == nil {
		t.Error("a file that appeared while the backup was written was replaced")
	}
	requireSample(t, must.Value(Open(path, nil)))
}

func TestPrune(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".a-9.backup.1.partial", "a-1.backup", "a-2.backup", "a-3.backup", "a-4.backup", "a-5.backup", "notes"} {
		must.Value(os.Create(filepath.Join(dir, name))).Close()
	}
	// The latest stays even if the clock has gone back.
	if err := Prune(filepath.Join(dir, "a-2.backup"), 3); err != nil {
		t.Fatal(err)
	}
	var left []string
	for _, entry := range must.Value(os.ReadDir(dir)) {
		left = append(left, entry.Name())
	}
	if want := []string{"a-2.backup", "a-4.backup", "a-5.backup", "notes"}; !slices.Equal(left, want) {
		t.Fatalf("got %v, want %v", left, want)
	}
}
