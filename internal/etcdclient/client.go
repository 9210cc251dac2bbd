// Package etcdclient connects to a cluster's etcd members, and makes the
// certificates that they and their clients hold.
package etcdclient

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
)

const (
	// ClientPort is where every member serves clients.
	ClientPort = "2379"
	peerPort   = "2380"

	// ServerName is what a member's certificate is checked for, at any address.
	// The certificate is made before the machine has one. Only members are given
	// this name, by Slipway and by kubeadm alike.
	ServerName = "localhost"
)

// ClientURL returns where the member at an IP address serves clients.
func ClientURL(address string) string { return "https://" + net.JoinHostPort(address, ClientPort) }

// PeerURL returns where the member at an IP address serves the other members.
func PeerURL(address string) string { return "https://" + net.JoinHostPort(address, peerPort) }

// AddressOf returns a member's IP address, which is known even before it has started.
func AddressOf(member *etcdserverpb.Member) string {
	for _, peer := range member.PeerURLs {
		if parsed, err := url.Parse(peer); err == nil {
			return parsed.Hostname()
		}
	}
	return ""
}

// Credentials are a certificate, its key, and the authority of the other side's, as PEM.
type Credentials struct {
	CA, Cert, Key []byte
}

// ReadCredentials reads Credentials from files.
func ReadCredentials(caFile, certFile, keyFile string) (Credentials, error) {
	var c Credentials
	var errs [3]error
	c.CA, errs[0] = os.ReadFile(caFile)
	c.Cert, errs[1] = os.ReadFile(certFile)
	c.Key, errs[2] = os.ReadFile(keyFile)
	return c, errors.Join(errs[:]...)
}

// New returns a client of the members at these IP addresses. It connects on first use.
func New(credentials Credentials, addresses ...string) (*clientv3.Client, error) {
	certificate, err := tls.X509KeyPair(credentials.Cert, credentials.Key)
	if err != nil {
		return nil, fmt.Errorf("read the etcd client certificate: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(credentials.CA) {
		return nil, errors.New("etcd's CA holds no certificate")
	}
	config := clientv3.Config{
		TLS:         &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{certificate}, ServerName: ServerName},
		DialOptions: []grpc.DialOption{grpc.WithAuthority(ServerName), grpc.WithNoProxy()},
		Logger:      zap.NewNop(),
	}
	for _, address := range addresses {
		config.Endpoints = append(config.Endpoints, ClientURL(address))
	}
	return clientv3.New(config)
}
