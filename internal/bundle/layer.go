package bundle

import (
	"archive/tar"
	"context"
	"io"
	"maps"
	"os"
	"path"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// fileSet is the content of a layer, by path.
type fileSet map[string]layerFile

type layerFile struct {
	entry
	// source is the host file with a regular file's content.
	source string
}

// add also adds the folders above the file that the set lacks.
func (s fileSet) add(e entry, source string) {
	s[e.Path] = layerFile{e, source}
	if dir := path.Dir(e.Path); dir != "." && s[dir].Path == "" {
		s.add(entry{Path: dir, Type: typeDir, Mode: 0o755}, "")
	}
}

const programDir = "usr/local/bin"

// programFiles returns a set that holds one program, and links to it under its other names.
func programFiles(name, source string, aliases ...string) (fileSet, error) {
	info, err := os.Stat(source)
	if err != nil {
		return nil, err
	}
	s := fileSet{}
	s.add(entry{Path: path.Join(programDir, name), Type: typeFile, Mode: 0o755, Size: info.Size()}, source)
	for _, alias := range aliases {
		s.add(entry{Path: path.Join(programDir, alias), Type: typeLink, Target: name}, "")
	}
	return s, nil
}

// header carries nothing of the building host, so equal content gives equal bytes.
func (e entry) header() *tar.Header {
	h := &tar.Header{Typeflag: tar.TypeReg, Name: e.Path, Mode: int64(e.Mode), Size: e.Size, ModTime: sealedAt()}
	switch e.Type {
	case typeDir:
		h.Typeflag, h.Name = tar.TypeDir, e.Path+"/"
	case typeLink:
		h.Typeflag, h.Linkname, h.Mode = tar.TypeSymlink, e.Target, 0o777
	}
	return h
}

func (s fileSet) writeTar(ctx context.Context, w io.Writer) error {
	archive := tar.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(s)) {
		file := s[name]
		if err := archive.WriteHeader(file.header()); err != nil {
			return err
		}
		if file.Type != typeFile {
			continue
		}
		f, err := os.Open(file.source)
		if err != nil {
			return err
		}
		_, err = io.Copy(archive, cancellable{ctx, f})
		f.Close()
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// layer is a v1.Layer that is never compressed, since unpacking would cost
// every node seconds, and never held in memory.
type layer struct {
	open   func() io.ReadCloser
	digest v1.Hash
	size   int64
}

func newLayer(ctx context.Context, files fileSet) (v1.Layer, error) {
	l := &layer{open: func() io.ReadCloser {
		r, w := io.Pipe()
		go func() { w.CloseWithError(files.writeTar(ctx, w)) }()
		return r
	}}
	content := l.open()
	defer content.Close()
	var err error
	l.digest, l.size, err = v1.SHA256(content)
	return l, err
}

func (l *layer) Digest() (v1.Hash, error)             { return l.digest, nil }
func (l *layer) DiffID() (v1.Hash, error)             { return l.digest, nil }
func (l *layer) Size() (int64, error)                 { return l.size, nil }
func (l *layer) Compressed() (io.ReadCloser, error)   { return l.open(), nil }
func (l *layer) Uncompressed() (io.ReadCloser, error) { return l.open(), nil }
func (l *layer) MediaType() (types.MediaType, error)  { return types.OCIUncompressedLayer, nil }
