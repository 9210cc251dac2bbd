package bundle

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"

	"slipway.dev/slipway/internal/kubeversion"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/statfs"
)

// The disk space that a bundle keeps, and that a build needs besides while it runs.
const (
	bundleSpace  = 1 << 30
	scratchSpace = 3 << 29
)

const orImport = "or build the bundle elsewhere and add it with `slipway bundle import FILE`"

// Check reports what stands in the way of Ensure for these exact versions.
// Cached versions need nothing.
func (s *Store) Check(versions ...kubeversion.Version) preflight.Findings {
	var findings preflight.Findings
	missing := 0
	for _, v := range slices.Compact(slices.SortedFunc(slices.Values(versions), kubeversion.Version.Compare)) {
		if s.cached(context.Background(), v, nil) != nil {
			continue
		}
		if err := buildable(v); err != nil {
			findings = append(findings, preflight.Finding{Check: "version", Problem: err.Error(), Remedy: "use one of " + s.Versions().String()})
		} else {
			missing++
		}
	}
	if missing == 0 {
		return findings
	}
	return append(findings, s.checkBuild(missing)...)
}

func (s *Store) checkBuild(bundles int) preflight.Findings {
	return append(s.builder.check(), checkDisk(s.dir, int64(bundles)*bundleSpace+scratchSpace)...)
}

// checkDisk looks at the file system that dir is on, or will be on once it is made.
func checkDisk(dir string, need int64) preflight.Findings {
	free := statfs.Free(dir)
	if free < 0 || free >= need {
		return nil
	}
	return preflight.Findings{{
		Check:   "disk",
		Problem: fmt.Sprintf("%s has %s free, and bundles need %s there", dir, mebibytes(free), mebibytes(need)),
		Remedy:  "free some space, for example with `slipway bundle remove ID`, or set " + cacheVar + " to a folder on a larger disk",
	}}
}

// host is what a build depends on.
type host struct {
	os                    string
	hasApt, hasMmdebstrap bool
	// keyring is empty if the file cannot be read.
	keyring []byte
}

func (pb packageBuilder) check() preflight.Findings {
	installed := func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	}
	keyring, _ := os.ReadFile(cmp.Or(pb.options.DebianKeyring, defaultDebianKeyring))
	return host{
		os:     runtime.GOOS,
		hasApt: installed("apt-get"), hasMmdebstrap: installed("mmdebstrap"), keyring: keyring,
	}.findings(pb.options)
}

func (h host) findings(o Options) preflight.Findings {
	var findings preflight.Findings
	add := func(check, problem, remedy string) {
		findings = append(findings, preflight.Finding{Check: check, Problem: problem, Remedy: remedy})
	}
	if h.os != "linux" {
		add("bundle", "building a bundle needs Linux, and this is "+h.os, "run this command on Linux")
		return findings
	}
	install := func(name string) string {
		if h.hasApt {
			return fmt.Sprintf("run `apt-get update && apt-get install %s`, %s", name, orImport)
		}
		return fmt.Sprintf("install %s with your system's package manager, %s", name, orImport)
	}

	if !h.hasMmdebstrap {
		add("mmdebstrap", "building a bundle needs mmdebstrap, which is not on PATH", install("mmdebstrap"))
	}
	switch {
	case o.DebianKeyring != "":
		// A mirror may sign with a key of its own, so any keyring will do.
		if len(h.keyring) == 0 {
			add("keyring", o.DebianKeyring+" is missing, empty or unreadable", "correct or unset "+debianKeyringVar)
		}
	case len(h.keyring) == 0:
		add("keyring", "Debian's packages cannot be verified without "+defaultDebianKeyring, install("debian-archive-keyring"))
	case !bytes.Contains(h.keyring, []byte("/"+debianSuite+")")): // A key's name ends like "(13/trixie)".
		add("keyring", defaultDebianKeyring+" is too old to hold the keys of Debian "+debianSuite,
			"upgrade debian-archive-keyring, or set "+debianKeyringVar+" to the keyring from Debian's current package, "+orImport)
	}
	if err := o.validate(); err != nil {
		add("mirror", err.Error(), "correct or unset the variable")
	}
	return findings
}
