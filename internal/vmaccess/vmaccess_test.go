package vmaccess

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/testkit"
)

func newAccess(t *testing.T) Access {
	t.Helper()
	access, err := New("demo")
	if err != nil {
		t.Fatal(err)
	}
	return access
}

func TestSecretRoundTrip(t *testing.T) {
	for _, login := range []driver.Login{{Username: `DOMAIN\user`, Password: " p$ss'\""}, {APIKey: "key"}} {
		want := newAccess(t)
		want.Login = login
		got, err := FromSecret(&corev1.Secret{Type: SecretType, Data: want.Data()})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}

func TestUnusableSecrets(t *testing.T) {
	for want, secret := range map[string]*corev1.Secret{
		"use a newer Slipway": {Type: "slipway.dev/vm-access.v2", Data: newAccess(t).Data()},
		"has lost its keys":   {Type: SecretType},
	} {
		if _, err := FromSecret(secret); !driver.IsRefused(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}

func TestLoginIn(t *testing.T) {
	for _, tc := range []struct {
		data map[string][]byte
		want driver.Login
	}{
		{map[string][]byte{"username": []byte("u\r\n"), "password": []byte(" p \n")}, driver.Login{Username: "u", Password: " p "}},
		{map[string][]byte{"username": []byte("u")}, driver.Login{}},
		{map[string][]byte{"password": []byte("p"), "apiKey": []byte("k")}, driver.Login{APIKey: "k"}},
	} {
		if got := LoginIn(&corev1.Secret{Data: tc.data}); got != tc.want {
			t.Errorf("of %q, got %q", tc.data, got)
		}
	}
}

func TestUsers(t *testing.T) {
	access := newAccess(t)
	key, err := access.authorizedKey()
	if err != nil {
		t.Fatal(err)
	}
	made, own := []string{key}, []string{"ssh-ed25519 AAAA"}
	for _, tc := range []struct{ given, want []v1alpha1.User }{
		{nil, []v1alpha1.User{{Name: "slipway", SSHAuthorizedKeys: made}}},
		{[]v1alpha1.User{{Name: "a"}, {Name: "b"}}, []v1alpha1.User{{Name: "a", SSHAuthorizedKeys: made}, {Name: "b"}}},
		{[]v1alpha1.User{{Name: "a"}, {Name: "b", SSHAuthorizedKeys: own}}, []v1alpha1.User{{Name: "a"}, {Name: "b", SSHAuthorizedKeys: own}}},
	} {
		got, err := access.Users(v1alpha1.Machine{Users: tc.given})
		if diff := cmp.Diff(tc.want, got); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}

// The pins are on VMs that a released Slipway has made, so they never change.
func TestKeysAreStable(t *testing.T) {
	access := Access{ConsoleKey: []byte(strings.Repeat("k", 32))}
	pins := access.ManagerKey().Pin() + "\n" + access.MachineKey("demo-md-0-abcde").Pin() + "\n" + access.ImageKey().Pin() + "\n"
	testkit.Golden(t, "testdata/pins.golden", []byte(pins))
}

func TestAStoredSecretOpens(t *testing.T) {
	const fixture = "testdata/v1/secret.json"
	var secret corev1.Secret
	if err := json.Unmarshal(testkit.Fixture(t, fixture), &secret); err != nil {
		t.Fatal(err)
	}
	access, err := FromSecret(&secret)
	if err != nil {
		t.Fatal(err)
	}
	secret.Name, secret.Data = SecretName("demo"), access.Data()
	testkit.OpenedWhole(t, fixture, secret)
}
