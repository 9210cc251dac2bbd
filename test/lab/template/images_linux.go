package template

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/match"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/uuid"

	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/local/container"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/scratch"
	"slipway.dev/slipway/test/lab/guest"
)

// compilePrograms builds upstream's etcd and CoreDNS at this module's versions.
// The packaged ones are too old for the flags and the API that kubeadm gives them.
func compilePrograms(dir string) error {
	for program, source := range map[string]string{"etcd": "go.etcd.io/etcd/server/v3", "coredns": "slipway.dev/slipway/test/lab/template/coredns"} {
		if _, err := testkit.Go("", nil, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(dir, program), source); err != nil {
			return err
		}
	}
	return nil
}

// Images are what a node of stock kubeadm runs.
type Images struct {
	// Pause names the sandbox's image.
	Pause string

	images map[name.Reference]v1.Image
}

// Archive streams the images in the format of `docker save`.
func (set Images) Archive() io.ReadCloser {
	archive, writer := io.Pipe()
	go func() { writer.CloseWithError(tarball.MultiRefWrite(set.images, writer)) }()
	return archive
}

// StockImages returns an image for each name that kubeadm lists.
func StockImages(cache string, b *bundle.Bundle) (Images, error) {
	set := Images{images: map[name.Reference]v1.Image{}}
	programs := filepath.Join(cache, "programs-"+Digest())
	if err := Publish(programs, compilePrograms); err != nil {
		return set, err
	}
	listed, err := exec.Command(b.Binary("kubeadm"), "config", "images", "list", "--kubernetes-version", b.KubernetesVersion.String()).Output()
	if err != nil {
		return set, fmt.Errorf("ask kubeadm for its images: %w", err)
	}
	for text := range strings.FieldsSeq(string(listed)) {
		tag, err := name.NewTag(text)
		if err != nil {
			return set, err
		}
		switch component := path.Base(tag.RepositoryStr()); component {
		case "pause":
			set.Pause = text
			set.images[tag], err = programImage(filepath.Join(b.RootFS(), "usr/bin/catatonit"), "65535:65535", "-P")
		case "etcd", "coredns":
			set.images[tag], err = programImage(filepath.Join(programs, component), "")
		default:
			set.images[tag], err = bundledImage(b, text)
		}
		if err != nil {
			return set, fmt.Errorf("assemble %s: %w", text, err)
		}
	}
	return set, nil
}

func bundledImage(b *bundle.Bundle, name string) (v1.Image, error) {
	index, err := layout.ImageIndexFromPath(filepath.Join(filepath.Dir(b.RootFS()), "images"))
	if err != nil {
		return nil, err
	}
	found, err := partial.FindImages(index, match.Name(name))
	if err != nil || len(found) == 0 {
		return nil, errors.Join(errors.New("the bundle has no such image"), err)
	}
	return found[0], nil
}

// programImage holds one static program.
func programImage(source, user string, args ...string) (v1.Image, error) {
	program, err := os.ReadFile(source)
	if err != nil {
		return nil, err
	}
	target := "/usr/local/bin/" + filepath.Base(source)
	config := v1.Config{Entrypoint: append([]string{target}, args...), Env: []string{"PATH=/usr/local/bin"}, User: user, WorkingDir: "/"}
	return scratch.Image(config, map[string][]byte{target[1:]: program})
}

const importScript = `
until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done
ctr --namespace k8s.io images import - && systemctl stop containerd`

// importImages boots the template once, with no network, and keeps what its containerd has unpacked.
func importImages(t Template, set Images) error {
	disk := container.Disk(filepath.Join(string(t), "scratch"))
	if err := t.cloneVar(disk); err != nil {
		return err
	}
	g, err := guest.Boot(guest.Spec{Root: t.Root(), Disk: disk, UUID: uuid.NewString(), Files: map[string]string{
		"/etc/cloud/cloud-init.disabled": "",
	}}, nil)
	if err != nil {
		return err
	}
	archive := set.Archive()
	defer archive.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var output bytes.Buffer
	err = g.Exec(ctx, driver.Command{Args: []string{"sh", "-c", importScript}, Stdin: archive, Stdout: &output, Stderr: &output})
	if err := errors.Join(err, g.Kill()); err != nil {
		return fmt.Errorf("import the template's images: %w\n%s", err, &output)
	}
	return errors.Join(os.Rename(filepath.Join(disk.Var(), "lib/containerd"), filepath.Join(string(t), "containerd")), os.RemoveAll(string(disk)))
}
