package bundle

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const debianSuite = "trixie"

// debianPackages is what a node needs. mmdebstrap adds what they depend on.
func debianPackages() []string {
	return []string{
		"containerd", "runc", "containernetworking-plugins", "catatonit",
		"nftables", "iptables", "conntrack", "iproute2",
		"base-files", "base-passwd", "netbase", "ca-certificates", "libc-bin",
		"mount", "util-linux", "procps", "hostname",
		"dash", "bash", "coreutils", "findutils", "grep", "sed", "mawk", "tar", "gzip",
	}
}

// extractDebian unpacks the packages into root. apt checks the archive's signatures.
func extractDebian(ctx context.Context, o Options, root, tempDir string) ([]Package, error) {
	// No hook is used: mmdebstrap mounts the host's /dev for hooks, and a kill would leave it there.
	c := command{
		args: []string{
			"mmdebstrap", "--mode=root", "--variant=extract", "--format=directory",
			"--keyring=" + cmp.Or(o.DebianKeyring, defaultDebianKeyring),
			"--include=" + strings.Join(debianPackages(), ","),
			`--aptopt=Acquire::Retries "3"`,
			"--skip=cleanup/apt", // The downloaded files' names tell the versions.
			debianSuite, root,
		},
		env:   []string{"TMPDIR=" + tempDir},
		stdin: aptSources(o),
	}
	if c.stdin != "" {
		c.args = append(c.args, "-")
	}
	if err := c.run(ctx, o); err != nil {
		if ctx.Err() != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%w\ncheck the network, the proxy variables, %s and %s", err, debianMirrorVar, securityMirrorVar)
	}
	return downloadedPackages(filepath.Join(root, "var/cache/apt/archives"))
}

// aptSources returns nothing without a mirror: mmdebstrap's own default has the
// updates and security suites. Given a mirror, it would leave them out.
func aptSources(o Options) string {
	if o.DebianMirror == "" {
		return ""
	}
	mirror := strings.TrimRight(o.DebianMirror, "/")
	return fmt.Sprintf("deb %[1]s %[3]s main\ndeb %[1]s %[3]s-updates main\ndeb %[2]s %[3]s-security main\n",
		mirror, cmp.Or(o.DebianSecurityMirror, mirror+"-security"), debianSuite)
}

// downloadedPackages reads apt's file names, which are NAME_VERSION_ARCH.deb.
func downloadedPackages(archives string) ([]Package, error) {
	entries, err := os.ReadDir(archives)
	if err != nil {
		return nil, err
	}
	var packages []Package
	for _, e := range entries {
		parts := strings.Split(e.Name(), "_")
		if len(parts) != 3 || !strings.HasSuffix(e.Name(), ".deb") {
			continue
		}
		version, err := url.PathUnescape(parts[1])
		if err != nil {
			return nil, fmt.Errorf("read the version of %s: %w", e.Name(), err)
		}
		packages = append(packages, Package{Name: parts[0], Version: version})
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("mmdebstrap left no packages in %s, so their versions are unknown", archives)
	}
	return packages, nil
}
