package bundle

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// rootFS is a tree of unpacked Debian packages.
type rootFS string

func (r rootFS) path(name string) string { return filepath.Join(string(r), name) }

func (r rootFS) glob(pattern string) ([]string, error) { return fs.Glob(os.DirFS(string(r)), pattern) }

// finishRootFS does the work of the packages' maintainer scripts, which an
// extraction does not run, and removes what a node has no use for.
func finishRootFS(dir string) error {
	r := rootFS(dir)
	// Links are confined first, so that no later step can follow one to the host.
	for _, step := range []func() error{r.confine, r.prune, r.makeDirs, r.moveCNIPlugins, r.makeLinks, r.writeEtc} {
		if err := step(); err != nil {
			return fmt.Errorf("finish the root file system: %w", err)
		}
	}
	return nil
}

// confine makes the tree harmless to the host that stores it: links become
// relative, and nothing stays setuid or setgid.
func (r rootFS) confine() error {
	return fs.WalkDir(os.DirFS(string(r)), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		if privileged := fs.ModeSetuid | fs.ModeSetgid; info.Mode()&privileged != 0 {
			return os.Chmod(r.path(name), info.Mode()&^privileged)
		}
		if d.Type() != fs.ModeSymlink {
			return nil
		}
		target, err := os.Readlink(r.path(name))
		if err != nil {
			return err
		}
		return r.link(name, target)
	})
}

// link makes or replaces a link, in its relative form.
func (r rootFS) link(name, target string) error {
	dir := path.Join("/", path.Dir(name))
	if !path.IsAbs(target) {
		target = path.Join(dir, target)
	}
	relative, err := filepath.Rel(dir, target)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(r.path(name)); err != nil {
		return err
	}
	return os.Symlink(relative, r.path(name))
}

func (r rootFS) prune() error {
	for _, pattern := range []string{
		// The state of apt and of the building host.
		"var", "dev/*", "run/*", "tmp/*", "etc/apt", "etc/dpkg", "etc/hostname", "etc/resolv.conf", "etc/machine-id",
		// Node init writes containerd's configuration, and there is no other init.
		"etc/containerd/config.toml", "etc/init.d", "etc/rc?.d", "etc/systemd", "usr/lib/systemd",
		"usr/bin/containerd-shim", "usr/bin/containerd-shim-runc-v1",
		"usr/share/doc/*/*", "usr/share/doc-base", "usr/share/man", "usr/share/info", "usr/share/locale",
		"usr/share/lintian", "usr/share/bug", "usr/share/zsh", "usr/share/bash-completion", "usr/lib/*/gconv",
	} {
		names, err := r.glob(pattern)
		if err != nil {
			return err
		}
		for _, name := range names {
			if path.Base(name) == "copyright" {
				continue
			}
			if err := os.RemoveAll(r.path(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r rootFS) makeDirs() error {
	// Parents are named too, so that each gets its mode.
	for _, name := range []string{
		".", "proc", "sys", "dev", "run", "mnt", "var", "var/lib", "var/log", "opt", "opt/cni",
		"etc/cni", "etc/cni/net.d", "etc/containerd", "etc/ssl/certs",
		"usr/local", "usr/local/bin", "usr/local/sbin", "usr/local/share", "usr/local/share/ca-certificates",
	} {
		if err := makeDir(r.path(name), 0o755); err != nil {
			return err
		}
	}
	for _, name := range []string{"tmp", "var/tmp"} {
		if err := makeDir(r.path(name), 0o777|fs.ModeSticky); err != nil {
			return err
		}
	}
	return nil
}

// moveCNIPlugins puts them where pod networks expect to find them and to add their own.
func (r rootFS) moveCNIPlugins() error {
	return os.Rename(r.path("usr/lib/cni"), r.path("opt/cni/bin"))
}

func (r rootFS) makeLinks() error {
	links := map[string]string{
		"bin": "usr/bin", "sbin": "usr/sbin", "lib": "usr/lib",
		"var/run": "/run", "var/lock": "/run/lock", "etc/mtab": "/proc/self/mounts",
		"usr/bin/awk": "mawk", "usr/bin/which": "which.debianutils",
	}
	for _, name := range iptablesCommands() {
		links[name] = "xtables-nft-multi"
	}
	for name, target := range links {
		if err := r.link(name, target); err != nil {
			return err
		}
	}
	return nil
}

func iptablesCommands() []string {
	return []string{
		"usr/sbin/iptables", "usr/sbin/iptables-save", "usr/sbin/iptables-restore",
		"usr/sbin/ip6tables", "usr/sbin/ip6tables-save", "usr/sbin/ip6tables-restore",
	}
}

func (r rootFS) writeEtc() error {
	for _, file := range []struct{ name, sources, extra string }{
		{"etc/passwd", "usr/share/base-passwd/passwd.master", "nonroot:*:65532:65532:nonroot:/nonexistent:/usr/sbin/nologin\n"},
		{"etc/group", "usr/share/base-passwd/group.master", "nonroot:*:65532:\n"},
		{"etc/nsswitch.conf", "usr/share/libc-bin/nsswitch.conf", ""},
		{"etc/profile", "usr/share/base-files/profile", ""},
		{"etc/ssl/certs/ca-certificates.crt", "usr/share/ca-certificates/mozilla/*.crt", ""},
	} {
		text, err := r.concatenate(file.sources)
		if err != nil {
			return err
		}
		if err := writeText(r.path(file.name), []byte(text+file.extra)); err != nil {
			return err
		}
	}
	return nil
}

func (r rootFS) concatenate(pattern string) (string, error) {
	names, err := r.glob(pattern)
	if err != nil {
		return "", err
	}
	if len(names) == 0 {
		return "", fmt.Errorf("no package holds /%s", pattern)
	}
	var text strings.Builder
	for _, name := range names {
		data, err := os.ReadFile(r.path(name))
		if err != nil {
			return "", err
		}
		text.WriteString(strings.TrimRight(string(data), "\n") + "\n")
	}
	return text.String(), nil
}
