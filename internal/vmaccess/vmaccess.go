// Package vmaccess is the way into one cluster's VMs: the login at its provider,
// and the keys that Slipway has made for it. It is kept in a Secret beside the Cluster.
package vmaccess

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"maps"
	"strings"

	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/pinnedtls"
)

// SecretType names the Secret's format.
const SecretType corev1.SecretType = "slipway.dev/vm-access.v1"

// The keys of the Secret, besides username, password and ssh-privatekey.
const (
	apiKeyKey     = "apiKey"
	consoleKeyKey = "consoleKey"
)

// Access holds secrets.
type Access struct {
	Login driver.Login `json:"login"`
	// ConsoleKey is the root of the keys by which the VMs and their manager know each other.
	ConsoleKey pinnedtls.Key `json:"consoleKey,omitempty"`
	// SSHKey is a private key in OpenSSH's format, for groups whose spec gives no public one.
	SSHKey []byte `json:"sshKey,omitempty"`
}

// SecretName returns the name of a cluster's Secret.
func SecretName(cluster string) string { return cluster + "-vm-access" }

// New makes a cluster's keys. The SSH key is ECDSA, because a host in FIPS mode refuses Ed25519.
func New(cluster string) (Access, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Access{}, err
	}
	block, err := ssh.MarshalPrivateKey(private, "slipway-"+cluster)
	if err != nil {
		return Access{}, err
	}
	return Access{ConsoleKey: pinnedtls.NewKey(), SSHKey: pem.EncodeToMemory(block)}, nil
}

// FromSecret reads what Data has stored.
func FromSecret(secret *corev1.Secret) (Access, error) {
	access := Access{Login: LoginIn(secret), ConsoleKey: secret.Data[consoleKeyKey], SSHKey: secret.Data[corev1.SSHAuthPrivateKey]}
	switch {
	case secret.Type != SecretType:
		return Access{}, driver.Refusef("the Secret %s has the type %q, and this Slipway reads %s; use a newer Slipway, or rename the Secret if it is yours",
			secret.Name, secret.Type, SecretType)
	case len(access.ConsoleKey) == 0 || len(access.SSHKey) == 0:
		return Access{}, driver.Refusef("the Secret %s has lost its keys; put them back from a backup", secret.Name)
	}
	return access, nil
}

// Data returns the content of the Secret.
func (a Access) Data() map[string][]byte {
	data := LoginData(a.Login)
	data[consoleKeyKey], data[corev1.SSHAuthPrivateKey] = a.ConsoleKey, a.SSHKey
	return data
}

// LoginData returns the content of a Secret that holds just a login.
func LoginData(login driver.Login) map[string][]byte {
	data := map[string][]byte{
		corev1.BasicAuthUsernameKey: []byte(login.Username), corev1.BasicAuthPasswordKey: []byte(login.Password), apiKeyKey: []byte(login.APIKey),
	}
	maps.DeleteFunc(data, func(_ string, value []byte) bool { return len(value) == 0 })
	return data
}

// LoginIn returns the login that a Secret holds. It is zero if there is no whole one.
func LoginIn(secret *corev1.Secret) driver.Login {
	// A Secret that was made from a file ends with the file's line break.
	value := func(key string) string { return strings.TrimRight(string(secret.Data[key]), "\r\n") }
	login := driver.Login{Username: value(corev1.BasicAuthUsernameKey), Password: value(corev1.BasicAuthPasswordKey), APIKey: value(apiKeyKey)}
	if login.Username == "" || login.Password == "" {
		return driver.Login{APIKey: login.APIKey}
	}
	return login
}

// authorizedKey returns the public half of the SSH key, as a line of authorized_keys.
func (a Access) authorizedKey() (string, error) {
	signer, err := ssh.ParsePrivateKey(a.SSHKey)
	if err != nil {
		return "", fmt.Errorf("read the cluster's SSH key: %w", err)
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey()))) + " slipway", nil
}

// ManagerKey is what every console obeys.
func (a Access) ManagerKey() pinnedtls.Key { return a.ConsoleKey.Derive("manager") }

// MachineKey is one console's own, so that no machine can pass for another.
func (a Access) MachineKey(name string) pinnedtls.Key { return a.ConsoleKey.Derive("machine " + name) }

// ImageKey is held by whatever hands Slipway's image to VMs on the cluster's behalf.
func (a Access) ImageKey() pinnedtls.Key { return a.ConsoleKey.Derive("images") }
