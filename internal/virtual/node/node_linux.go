// Package node is the container that makes a pod a node, in virtual mode.
package node

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"net/netip"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"

	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/bundle"
	"slipway.dev/slipway/internal/driver/local/container"
	"slipway.dev/slipway/internal/node/boot"
	"slipway.dev/slipway/internal/node/record"
	"slipway.dev/slipway/internal/virtual"
)

// Main makes a machine of the container around it, then plays its init.
func Main(args []string) error {
	flags := flag.NewFlagSet(virtual.NodeRole, flag.ContinueOnError)
	var address netip.Addr
	flags.TextVar(&address, "address", address, "the pod's address")
	adopted := flags.Bool("adopted", false, "the container has been made a machine")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if os.Getpid() != 1 {
		return errors.New(virtual.NodeRole + " runs only as process 1")
	}
	name, err := os.Hostname()
	if err != nil {
		return err
	}
	own := netip.PrefixFrom(address, address.BitLen())
	if !*adopted {
		resolvConf, _ := os.ReadFile("/etc/resolv.conf") // With none, outside names fail.
		return container.AdoptPod(container.Spec{Hostname: name, Address: own, ResolvConf: nameservers(string(resolvConf))},
			append([]string{"role", virtual.NodeRole, "--adopted"}, args...))
	}

	config, err := record.Read[virtual.NodeConfig](os.DirFS(virtual.ConfigDir), virtual.NodeFile)
	for _, extension := range []string{".crt", ".key"} {
		err = errors.Join(err, os.Symlink(virtual.CredentialsDir+"/"+virtual.NodeCredentialName(name)+extension, virtual.NodeCredential+extension))
	}
	if err != nil {
		return err
	}
	kubelet := []string{"--config=" + virtual.KubeletConfigPath, "--kubeconfig=" + virtual.KubeletAccessPath}
	if len(config.Taints) > 0 {
		kubelet = append(kubelet, "--register-with-taints="+strings.Join(config.Taints, ","))
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	return boot.Pod{
		Machine: boot.Machine{Address: own, Size: boot.Size{CPUs: config.CPUs, Memory: config.Memory, Disk: config.Disk}},
		Files:   config.Files, KubeletArgs: kubelet, AwaitAPI: awaitAPI,
		WriteImages: func(w io.Writer) error { return bundle.WriteInnerImages(w, "/usr/bin/catatonit", bootdata.SlipwayPath) },
	}.Run(ctx)
}

// nameservers leaves out the host's search domains, in which a tenant's short names would find the host's Services.
func nameservers(resolvConf string) (kept string) {
	for line := range strings.Lines(resolvConf) {
		if strings.HasPrefix(line, "nameserver") {
			kept += strings.TrimSpace(line) + "\n"
		}
	}
	return kept
}

func awaitAPI(ctx context.Context) {
	var said string
	_ = wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := askAPI(ctx)
		if err != nil && err.Error() != said {
			said = err.Error()
			log.Printf("waiting for the API: %.200s", said)
		}
		return err == nil, nil
	}) // The caller looks at ctx.
}

// askAPI reads the kubeconfig each time, since a new node's certificate may reach the pod late.
func askAPI(ctx context.Context) error {
	config, err := clientcmd.BuildConfigFromFlags("", virtual.KubeletAccessPath)
	if err != nil {
		return err
	}
	config.Timeout = 2 * time.Second
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	return api.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
}
