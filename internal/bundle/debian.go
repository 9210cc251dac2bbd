package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode"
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

func extractDebian(ctx context.Context, o Options, root, tempDir string) ([]Package, error) {
	return ExtractPackages(ctx, o, debianPackages(), root, tempDir)
}

// ExtractPackages unpacks packages of the nodes' Debian release into root. apt checks the archive's signatures.
func ExtractPackages(ctx context.Context, o Options, packages []string, root, tempDir string) ([]Package, error) {
	sources, logins, err := aptSources(o)
	if err != nil {
		return nil, err
	}
	loginFile := filepath.Join(tempDir, "auth.conf")
	if err := os.WriteFile(loginFile, []byte(logins), 0o600); err != nil {
		return nil, err
	}

	// An extraction runs none of the packages' programs, so it needs no chroot, and no root.
	mode := "root"
	if os.Geteuid() != 0 {
		mode = "chrootless"
	}
	// No hook is used: mmdebstrap mounts the host's /dev for hooks, and a kill would leave it there.
	c := command{
		args: []string{
			"mmdebstrap", "--mode=" + mode, "--variant=extract", "--format=directory",
			"--keyring=" + cmp.Or(o.DebianKeyring, defaultDebianKeyring),
			"--include=" + strings.Join(packages, ","),
			`--aptopt=Acquire::Retries "3"`,
			`--aptopt=Dir::Etc::netrc "` + loginFile + `"`,
			"--skip=cleanup/apt", // The downloaded files' names tell the versions.
			debianSuite, root,
		},
		env:   []string{"TMPDIR=" + tempDir},
		stdin: sources,
	}
	if c.stdin != "" {
		c.args = append(c.args, "-")
	}
	if err := c.run(ctx, o); err != nil {
		if ctx.Err() != nil {
			return nil, err
		}
		return nil, fetchFailed("%w\ncheck the network, the proxy variables, %s and %s", err, debianMirrorVar, securityMirrorVar)
	}
	return downloadedPackages(filepath.Join(root, "var/cache/apt/archives"))
}

// aptSources returns a sources.list, and an auth.conf for the credentials that
// the addresses held: apt garbles an address whose password has a slash. Without
// a mirror both are empty. mmdebstrap then uses its own, with the updates and
// security suites that it would leave out for a mirror given as an argument.
func aptSources(o Options) (sources, logins string, err error) {
	if o.DebianMirror == "" {
		return "", "", nil
	}
	mirror := strings.TrimRight(o.DebianMirror, "/")
	security := o.DebianSecurityMirror
	if security == "" {
		// Without a path, the suffix would name another host, and send it the password.
		if strings.Count(mirror, "/") < 3 {
			return "", "", fmt.Errorf("%s has no path to add \"-security\" to: set %s", debianMirrorVar, securityMirrorVar)
		}
		security = mirror + "-security"
	}
	for _, source := range []struct{ address, suite string }{
		// apt takes the first login whose address is a prefix, and this one may extend the other.
		{security, debianSuite + "-security"},
		{mirror, debianSuite + "-updates"},
		{mirror, debianSuite},
	} {
		u, err := url.Parse(source.address)
		if err != nil {
			return "", "", fmt.Errorf("%s is not an address", debianMirrorVar) // The cause would quote it.
		}
		if user := u.User; user != nil {
			u.User = nil
			password, _ := user.Password()
			if strings.ContainsFunc(user.Username()+password, unicode.IsSpace) {
				return "", "", errors.New("apt cannot log in to the Debian mirror with a name or password that has a space")
			}
			logins += fmt.Sprintf("machine %s login %s password %s\n", u, user.Username(), password)
		}
		sources += fmt.Sprintf("deb %s %s main\n", u, source.suite)
	}
	return sources, logins, nil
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
