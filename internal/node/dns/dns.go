// Package dns lets Slipway's binary play CoreDNS, with the plugins that a
// cluster's Corefile commonly uses.
package dns

import (
	"os"

	"github.com/coredns/coredns/coremain"

	// Each plugin registers itself.
	_ "github.com/coredns/coredns/plugin/autopath"
	_ "github.com/coredns/coredns/plugin/bind"
	_ "github.com/coredns/coredns/plugin/cache"
	_ "github.com/coredns/coredns/plugin/errors"
	_ "github.com/coredns/coredns/plugin/file"
	_ "github.com/coredns/coredns/plugin/forward"
	_ "github.com/coredns/coredns/plugin/health"
	_ "github.com/coredns/coredns/plugin/hosts"
	_ "github.com/coredns/coredns/plugin/kubernetes"
	_ "github.com/coredns/coredns/plugin/loadbalance"
	_ "github.com/coredns/coredns/plugin/log"
	_ "github.com/coredns/coredns/plugin/loop"
	_ "github.com/coredns/coredns/plugin/metrics"
	_ "github.com/coredns/coredns/plugin/ready"
	_ "github.com/coredns/coredns/plugin/reload"
	_ "github.com/coredns/coredns/plugin/rewrite"
	_ "github.com/coredns/coredns/plugin/template"
)

// Main runs CoreDNS with CoreDNS's own flags, such as -conf.
func Main(args []string) error {
	// CoreDNS parses the process's arguments itself.
	os.Args = append([]string{"coredns"}, args...)
	coremain.Run()
	return nil
}
