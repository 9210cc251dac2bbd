package lab_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
	"slipway.dev/slipway/test/lab"
	"slipway.dev/slipway/test/lab/network"
	"slipway.dev/slipway/test/lab/vcenter"
)

const greeting = `#cloud-config
write_files:
- {path: /etc/greeting, content: "it's $HOME"}
runcmd:
- echo ran >>/var/runs
ntp: {enabled: true, servers: [198.18.1.1]}
`

func TestGuests(t *testing.T) { testGuests(t, lab.VSphere) }

func TestGuestsWithTheOtherAddressing(t *testing.T) {
	testkit.OnlyFull(t)
	testGuests(t, lab.Nutanix)
}

// testGuests boots a VM on each platform, each in a subnet of its own. One uses DHCP, and the other a static address.
func testGuests(t *testing.T, dhcp lab.Platform) {
	l := lab.New(t)
	var vms []*vm
	var before [][]string
	for i, platform := range platforms {
		c := l.NewCluster(platform, "on-"+string(platform))
		c.StaticPool, c.EndpointSubnet, c.ControlPlane.Subnet, c.ControlPlane.Compute = platform != dhcp, i, i, 1
		before, vms = append(before, l.Inventory(platform)), append(vms, launch(t, l, c, greeting))
	}
	for _, v := range vms {
		v.await()
	}
	for i, v := range vms {
		v.want("hostname; cat /etc/greeting", v.request.Name+"\nit's $HOME")
		checkNetwork(v, network.Subnets[i], vms[1-i].address)
		checkShield(v, map[lab.Platform]string{lab.VSphere: "VMware", lab.Nutanix: "ConfigDrive"}[platforms[i]])
	}
	// The driver does this only once it has the guest's own report of an address.
	testkit.Eventually(t, patience, func() error {
		if vms[0].instance(); l.VCenter.VMs()[0].GuestInfo["userdata"] != "" {
			return errors.New("the driver has not wiped the user data")
		}
		return nil
	})

	for _, v := range vms {
		must.Succeed(t, l.Kill(t.Context(), v.request.Name))
		if _, err := l.Exec(t.Context(), v.request.Name, "true"); err == nil || v.instance().Running {
			t.Errorf("%s runs after it was killed", v.request.Name)
		}
		must.Succeed(t, l.PowerOn(t.Context(), v.request.Name))
	}
	for i, v := range vms {
		v.await()
		if runs := v.sh("cat /var/runs"); runs != "ran" {
			t.Errorf("after two boots of %s, its command has written %q", v.request.Name, runs)
		}
		checkAddress(v)
		if slices.Equal(before[i], l.Inventory(platforms[i])) {
			t.Errorf("the inventory does not show %s", v.request.Name)
		}
		must.Succeed(t, v.driver.Delete(t.Context(), v.request.Owner, v.request.Name))
		if diff := cmp.Diff(before[i], l.Inventory(platforms[i])); diff != "" {
			t.Errorf("the inventory has changed:\n%s", diff)
		}
	}
	testkit.Eventually(t, patience, func() error {
		links, err := net.Interfaces()
		if i := slices.IndexFunc(links, func(link net.Interface) bool { return strings.HasPrefix(link.Name, "vm") }); i >= 0 {
			return fmt.Errorf("a deleted VM's guest still holds %s", links[i].Name)
		}
		return err
	})
}

func checkAddress(v *vm) {
	v.Helper()
	seen, err := v.lab.VM(v.request.Name)
	must.Succeed(v.T, err)
	if !slices.Equal(seen.Addresses, []netip.Addr{v.address}) {
		v.Errorf("%s has the addresses %s, and its driver reports %s", seen.Name, seen.Addresses, v.address)
	}
}

func checkNetwork(v *vm, subnet network.Subnet, neighbor netip.Addr) {
	checkAddress(v)
	if leased := v.address.Compare(subnet.Host(network.FirstLeased)) >= 0; !subnet.Contains(v.address) || leased != (v.request.Lease == nil) {
		v.Errorf("%s has the address %s in %s, with the lease %v", v.request.Name, v.address, subnet, v.request.Lease)
	}
	conn, err := net.Dial("tcp", netip.AddrPortFrom(v.address, 22).String())
	must.Succeed(v.T, err)
	defer conn.Close()
	if banner, err := bufio.NewReader(conn).ReadString('\n'); !strings.HasPrefix(banner, "SSH-2.0") {
		v.Errorf("port 22 of %s says %q: %v", v.request.Name, banner, err)
	}
	v.want(fmt.Sprintf("bash -c 'head -n 1 </dev/tcp/%s/22'", neighbor), "SSH-2.0")
	v.want("cat /run/systemd/resolve/resolv.conf", "nameserver "+subnet.Gateway().String())
	status := func(authority, url string) string {
		return fmt.Sprintf("echo '%s' | curl -sS --cacert /dev/stdin -o /dev/null -w '%%{http_code}' https://%s", authority, url)
	}
	v.want(status(v.lab.VCenter.CABundle, lab.VCenterAddress.String()+"/sdk/vimServiceVersions.xml"), "200")
	v.want(status(v.lab.Prism.CABundle(), lab.PrismAddress.String()+"/api/vmm/v4.0/ahv/config/vms"), "401")
}

// findWritable lists the host-wide settings that could be written. It writes nothing, in case the shield has failed.
const findWritable = `find /proc/sys $(find /proc -maxdepth 1 -name sysrq-trigger) /sys/module /sys/kernel/mm -path /proc/sys/net -prune -o -type f ! -fstype tmpfs -writable -print`

func checkShield(v *vm, datasource string) {
	if open := v.sh(findWritable); open != "" {
		v.Errorf("%s can change the host's settings:\n%s", v.request.Name, open)
	}
	v.want("stat -f -c %T /proc/sys/vm/overcommit_memory /proc/sys/kernel/panic /proc/sys/net/netfilter/nf_conntrack_max", "tmpfs\ntmpfs\ntmpfs")
	bounding, err := strconv.ParseUint(v.sh("awk '/^CapBnd/ {print $2}' /proc/1/status"), 16, 64)
	if err != nil || bounding&(1<<unix.CAP_SYS_TIME|1<<unix.CAP_SYS_MODULE) != 0 {
		v.Errorf("%s has the capabilities %x: %v", v.request.Name, bounding, err)
	}
	v.want("systemctl show --value -p LoadState systemd-udevd systemd-binfmt proc-sys-fs-binfmt_misc.automount | xargs", "masked masked masked")
	v.want("systemctl show --value -p ExecStart systemd-timesyncd", "path=/bin/true")
	if tried := v.sh(`grep -o "Looking for data source in: [^]]*" /var/log/cloud-init.log | cut -d[ -f2 | sort -u`); strings.TrimSuffix(tried, ", 'None'") != "'"+datasource+"'" {
		v.Errorf("cloud-init on %s has tried %s, want only %s", v.request.Name, tried, datasource)
	}
	if found := v.sh("find / -xdev -iname '*slipway*'"); found != "" {
		v.Errorf("%s holds files of Slipway's:\n%s", v.request.Name, found)
	}
}

func TestSpreadVMsWithTwoCardsLeaveNothing(t *testing.T) {
	testkit.OnlyFull(t)
	l := lab.New(t)
	before := l.Inventory(lab.VSphere)
	var vms []*vm
	for _, name := range []string{"one", "two"} {
		c := l.NewCluster(lab.VSphere, name)
		c.ControlPlane.DiskGiB, c.ControlPlane.Datastore = 20, 1
		vms = append(vms, launch(t, l, c, greeting, func(v *vm) {
			m := v.request.Spec.Machine.VSphere
			m.Networks, m.Tags, m.StoragePolicy, m.CloneMode = vcenter.Networks[:], l.VCenter.Tags[:], vcenter.StoragePolicy, v1alpha1.CloneLinked
			if len(vms) > 0 {
				v.request.Owner = vms[0].request.Owner
			}
		}))
	}
	if now := l.Inventory(lab.VSphere); !slices.ContainsFunc(now, func(line string) bool { return strings.HasPrefix(line, "Rule ") }) {
		t.Errorf("the inventory shows no anti-affinity rule: %q", now)
	}
	for _, v := range vms {
		v.await()
		checkAddress(v)
		v.want("ip route show dev eth0", "default via "+network.Subnets[0].Gateway().String())
		v.want("ip route show dev eth1", network.Subnets[1].String())
		must.Succeed(t, v.driver.Delete(t.Context(), v.request.Owner, v.request.Name))
	}
	if diff := cmp.Diff(before, l.Inventory(lab.VSphere)); diff != "" {
		t.Errorf("the inventory has changed:\n%s", diff)
	}
}

// plainKubeadm names the version only because kubeadm would ask the internet for it.
const plainKubeadm = `#cloud-config
write_files:
- path: /etc/cni/net.d/10-bridge.conflist
  content: '{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}'
runcmd:
- kubeadm init --kubernetes-version "$(kubeadm version -o short)"
`

func TestPlainKubeadm(t *testing.T) {
	testkit.OnlyFull(t)
	l := lab.New(t)
	older, newer := l.NewCluster(lab.VSphere, "older"), l.NewCluster(lab.Nutanix, "newer")
	older.Version = lab.Older
	for _, c := range []lab.Cluster{older, newer} {
		t.Run(c.Version.String(), func(t *testing.T) {
			v := launch(t, l, c, plainKubeadm)
			v.await()
			const kubectl = "kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system "
			// CoreDNS is ready once it has reached the API's Service, which takes kube-proxy.
			v.sh(kubectl + "rollout status --timeout 4m deployment/coredns")
			v.want(kubectl+"get nodes", "v"+c.Version.String())
			v.want(`cat "$(dirname "$(grep -lsx kube-proxy /proc/[0-9]*/comm)")/mounts"`, "proc /proc/sys proc ro,")
			must.Succeed(t, v.driver.Delete(t.Context(), v.request.Owner, v.request.Name))
		})
	}
}
