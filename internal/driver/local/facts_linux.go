package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/local/container"
	"slipway.dev/slipway/internal/driver/local/gateway"
	"slipway.dev/slipway/internal/driver/local/hostnet"
	"slipway.dev/slipway/internal/driver/publish"
	"slipway.dev/slipway/internal/driver/room"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/statfs"
)

// Check reports all that keeps this computer from running a cluster. It needs no root.
func (d *Driver) Check(_ context.Context, cluster *v1alpha1.Cluster) preflight.Findings {
	var problems preflight.Findings
	s, err := d.site(driver.OwnerToCheck(cluster))
	if err != nil {
		problems.Addf("cluster", "mend that and try again", "%v", err)
		return problems
	}
	ports, err := publish.PortsOf(&cluster.Spec)
	if err != nil {
		problems.Addf("port", "write it like 127.0.0.1:6443", "%v", err)
	}
	ports = publish.AskAgain(ports, cluster)

	host := hostFacts{
		Facts:              room.Measure(filepath.Dir(s.dir)),
		root:               os.Geteuid() == 0,
		missingControllers: s.cgroups.MissingControllers(),
		crowdedCgroup:      s.cgroups.Crowded(),
	}
	host.examineKernel()
	host.examineFileSystem()
	if host.claims, err = s.claims(&cluster.Spec); err != nil {
		problems.Addf("subnet", "try again", "%v", err)
	}
	// Without root these cannot be read, and the cluster counts as new.
	stored, err := s.readNetwork()
	host.hasNetwork = err == nil
	host.instances, _ = s.instances()
	switch {
	case s.gatewayRuns() && !host.hasNetwork && host.root:
		// The state folder is gone, so the gateway's own ports cannot be told from others'.
	case s.gatewayRuns():
		host.busyPorts = publish.FindBusy(ports, stored.Ports)
	default:
		host.apiPortTaken = apiPortTaken()
		host.busyPorts = publish.FindBusy(publish.KeepPicked(ports, stored.Ports), nil)
	}
	return append(judge(&cluster.Spec, host), problems...)
}

func (h *hostFacts) examineKernel() {
	for _, name := range []string{"cgroup", "ipc", "mnt", "net", "pid", "uts"} {
		if _, err := os.Lstat("/proc/self/ns/" + name); err != nil {
			h.missingNamespaces = append(h.missingNamespaces, name)
		}
	}
	if !h.root {
		h.missingModules = unlistedModules("overlay", "bridge", "veth", "nf_tables")
		return
	}
	// Trying is the only sure test, and the throwaway namespace keeps it from changing the host.
	h.withheld = container.OnSpareThread(func() error {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		h.missingModules = hostnet.Probe()
		overlay, err := unix.Fsopen("overlay", unix.FSOPEN_CLOEXEC)
		if errors.Is(err, unix.ENODEV) {
			h.missingModules = append(h.missingModules, "overlay")
			return nil
		} else if err != nil {
			return fmt.Errorf("fsopen, which came with Linux 5.2: %w", err)
		}
		return unix.Close(overlay)
	})
}

// unlistedModules returns the modules that the kernel's own lists lack, if it has such lists.
func unlistedModules(modules ...string) []string {
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	dir := filepath.Join("/lib/modules", strings.TrimSpace(string(release)))
	builtIn, builtInErr := os.ReadFile(filepath.Join(dir, "modules.builtin"))
	loadable, loadableErr := os.ReadFile(filepath.Join(dir, "modules.dep"))
	if builtInErr != nil || loadableErr != nil {
		return nil
	}
	listed := string(builtIn) + string(loadable)
	return slices.DeleteFunc(modules, func(module string) bool { return strings.Contains(listed, "/"+module+".ko") })
}

// examineFileSystem looks at the machines' folder, or at the nearest one above it that exists.
func (h *hostFacts) examineFileSystem() {
	dir, stat, ok := statfs.Nearest(h.Dir)
	if !ok {
		return
	}
	h.noExec = stat.Flags&unix.ST_NOEXEC != 0
	if holder, err := mountHolding(dir); err == nil {
		h.fileSystem = holder.FSType
	}
}

// apiPortTaken tries a loopback address that only a listener on every address would hold.
func apiPortTaken() bool {
	socket, _, err := gateway.Listen(gateway.Address("127.83.76.87", publish.APIPort), false)
	if err == nil {
		socket.Close()
	}
	return errors.Is(err, unix.EADDRINUSE)
}
