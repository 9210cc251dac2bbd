package githost

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"slipway.dev/slipway/internal/testkit/must"
)

func (h *Host) newKey() (ed25519.PrivateKey, ssh.Signer) {
	_, key, err := ed25519.GenerateKey(nil)
	must.Succeed(h.t, err)
	signer, err := ssh.NewSignerFromKey(key)
	must.Succeed(h.t, err)
	return key, signer
}

func authorized(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func (h *Host) startSSH(listener net.Listener) {
	h.t.Cleanup(func() { listener.Close() })
	key, signer := h.newKey()
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(h.Passphrase))
	must.Succeed(h.t, err)
	h.Key, h.userKey, h.sshAddress = pem.EncodeToMemory(locked), signer.PublicKey(), listener.Addr().String()
	_, h.hostKey = h.newKey()
	h.KnownHosts = knownhosts.Line([]string{h.sshAddress}, h.hostKey.PublicKey()) + "\n"

	config := &ssh.ServerConfig{PublicKeyCallback: func(meta ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		isKnown := authorized(key) == authorized(h.userKey) || slices.ContainsFunc(h.DeployKeys(), func(k DeployKey) bool { return k.Key == authorized(key) })
		if meta.User() != "git" || !isKnown {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{Extensions: map[string]string{"key": authorized(key)}}, nil
	}}
	config.AddHostKey(h.hostKey)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go h.serveSSH(conn, config)
		}
	}()
}

func (h *Host) serveSSH(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	if h.Down.Load() {
		return
	}
	client, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		channel, requests, err := opening.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			var run struct{ Command string }
			isExec := request.Type == "exec" && ssh.Unmarshal(request.Payload, &run) == nil
			if request.Reply(isExec, nil) == nil && isExec {
				status := struct{ Status uint32 }{}
				if err := h.runGit(channel, run.Command, client.Permissions.Extensions["key"]); err != nil {
					status.Status = 1
					_, _ = io.WriteString(channel.Stderr(), "ERROR: "+err.Error()+"\n") // The client may have gone,
				}
				_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status)) // here too.
				channel.Close()
			}
		}
	}
}

var gitCommand = regexp.MustCompile(`^git-(upload-pack|receive-pack) '/?([\w-]+/[\w-]+)\.git'$`)

func (h *Host) runGit(channel ssh.Channel, command, key string) error {
	match := gitCommand.FindStringSubmatch(command)
	if match == nil || !h.exists(match[2]) || key != authorized(h.userKey) && !slices.ContainsFunc(h.DeployKeys(), func(k DeployKey) bool {
		return k.Key == key && k.Repository == match[2] && (!k.ReadOnly || match[1] == "upload-pack")
	}) {
		return errors.New("Repository not found") //nolint:staticcheck // Clients know it by these words.
	}
	cmd := exec.Command("git", match[1], h.path(match[2]))
	cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(stdin, channel) // It ends with either side.
		stdin.Close()
	}()
	return cmd.Run()
}
