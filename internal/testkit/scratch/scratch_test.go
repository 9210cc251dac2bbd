package scratch_test

import (
	"archive/tar"
	"io"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/internal/testkit/scratch"
)

func TestAnImageIsSoundAndHoldsItsProgram(t *testing.T) {
	image := must.Get(scratch.Image(v1.Config{User: "65534"}, map[string][]byte{"bin/app": []byte("program")}))(t)
	must.Succeed(t, validate.Layer(must.Get(image.Layers())(t)[0]))
	must.Equal(t, "the user", must.Get(image.ConfigFile())(t).Config.User, "65534")

	root := mutate.Extract(image)
	defer root.Close()
	files := tar.NewReader(root)
	header := must.Get(files.Next())(t)
	must.Equal(t, "the file", header.FileInfo().Mode().String()+" "+header.Name, "-rwxr-xr-x bin/app")
	must.Equal(t, "its content", string(must.Get(io.ReadAll(files))(t)), "program")
}
