//go:build linux

package e2e

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/node/certs"
	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

// letYearPass leaves a cluster of one control plane as a year with no manager
// would: every certificate has expired, on the machines and on the plane, and it is off.
func (l *lab) letYearPass(cluster string) {
	t := l.t
	t.Helper()
	machines := l.machines(cluster).Names()
	var authorities []tls.Certificate
	for _, name := range []string{"ca", "front-proxy-ca", "etcd/ca"} {
		read := func(suffix string) []byte {
			return []byte(l.inMachine(cluster, machines[0], "cat", "/etc/kubernetes/pki/"+name+suffix))
		}
		authority, err := tls.X509KeyPair(read(".crt"), read(".key"))
		must.Succeed(t, err)
		authorities = append(authorities, authority)
	}
	past := time.Now().Add(-time.Minute)
	expire := func(valid certs.Set) certs.Set {
		expired, err := certs.Reissue(valid, authorities, past)
		must.Succeed(t, err)
		return expired
	}
	for _, machine := range machines {
		var valid certs.Set
		must.Succeed(t, json.Unmarshal([]byte(l.inMachine(cluster, machine, bootdata.SlipwayPath, "role", certs.Role, certs.List)), &valid))
		input, err := json.Marshal(expire(valid))
		must.Succeed(t, err)
		l.withInput(input).inMachine(cluster, machine, bootdata.SlipwayPath, "role", certs.Role, certs.Replace)
	}
	l.awaitRefusal(cluster, "certificate has expired")

	serve := l.start("serve")
	serve.awaitOutput(cluster + ": served")
	plane := l.file("plane.kubeconfig", l.must("get", "kubeconfig", cluster, "--management").stdout)
	var secret corev1.Secret
	must.Succeed(t, json.Unmarshal([]byte(l.kubectl(cluster, "--kubeconfig", plane, "get", "secret", cluster+"-kubeconfig", "-o", "json")), &secret))
	config, err := clientcmd.Load(secret.Data["value"])
	must.Succeed(t, err)
	for _, user := range config.AuthInfos {
		block, _ := pem.Decode(user.ClientCertificateData)
		block.Bytes = expire(certs.Set{"admin": block.Bytes})["admin"]
		user.ClientCertificateData = pem.EncodeToMemory(block)
	}
	l.kubectl(cluster, "--kubeconfig", plane, "annotate", "machines.cluster.x-k8s.io", machines[0],
		clusterv1.MachineCertificatesExpiryDateAnnotation+"="+past.UTC().Format(time.RFC3339))
	testkit.Eventually(t, patience, func() error {
		if err := l.machines(cluster).CheckCertificates(cluster, time.Now()); err == nil {
			return fmt.Errorf("%s is not known to have expired", machines[0])
		}
		return nil
	})
	// Paused, Cluster API leaves the administrator's certificate expired.
	l.must("stop", "cluster", cluster)
	secret.Data["value"], err = clientcmd.Write(*config)
	must.Succeed(t, err)
	secret.ResourceVersion = ""
	input, err := json.Marshal(secret)
	must.Succeed(t, err)
	l.withInput(input).kubectl(cluster, "--kubeconfig", plane, "replace", "-f", "-")
	serve.signal(syscall.SIGTERM)
}
