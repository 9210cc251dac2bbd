// Package certs renews a machine's certificates in place. The machine lists
// them, the holder of the CAs signs them again, and the machine puts them back:
// no private key travels in either direction.
package certs

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
)

// Set holds certificates, as DER, by the path of the file that has them.
type Set map[string][]byte

// The files in which kubeadm, kubelet and Slipway keep certificates.
var patterns = []string{
	"etc/kubernetes/*.conf",
	"etc/kubernetes/pki/*.crt",
	"etc/kubernetes/pki/etcd/*.crt",
	"var/lib/kubelet/pki/kubelet-client-current.pem",
}

// list returns the first certificate of each file below root that has one.
func list(root string) (Set, error) {
	found := Set{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(root, pattern)) // The patterns are sound.
		for _, path := range paths {
			_, err := edit(path, func(der []byte) []byte {
				found[path] = der
				return der
			})
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", path, err)
			}
		}
	}
	return found, nil
}

// replace puts certificates in the places that list found them in.
func replace(renewed Set) error {
	var errs []error
	for path, der := range renewed {
		// kubelet refuses to rotate a certificate whose link has become a file.
		target, err := filepath.EvalSymlinks(path)
		var content []byte
		if err == nil {
			content, err = edit(target, func([]byte) []byte { return der })
		}
		if err == nil {
			err = renameio.WriteFile(target, content, 0o600)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// edit returns the content of a PEM file or kubeconfig, with its own certificate changed.
func edit(path string, change func(der []byte) []byte) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil || filepath.Ext(path) != ".conf" {
		return editPEM(content, change), err
	}
	config, err := clientcmd.Load(content)
	if err != nil {
		return nil, err
	}
	if current := config.Contexts[config.CurrentContext]; current != nil && config.AuthInfos[current.AuthInfo] != nil {
		user := config.AuthInfos[current.AuthInfo]
		user.ClientCertificateData = editPEM(user.ClientCertificateData, change)
	}
	return clientcmd.Write(*config)
}

// editPEM changes the first certificate, and keeps the chain and key that go with it.
func editPEM(content []byte, change func(der []byte) []byte) []byte {
	var out bytes.Buffer
	changed := false
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == cert.CertificateBlockType && !changed {
			block.Bytes, changed = change(block.Bytes), true
		}
		out.Write(pem.EncodeToMemory(block))
	}
	return out.Bytes()
}
