package render

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// files maps a path on a machine to its content.
type files map[string][]byte

func (f files) addJSON(path string, value any) {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("render: %s does not encode: %v", path, err))
	}
	f[path] = data
}

var notInSecretKey = regexp.MustCompile(`[^-._a-zA-Z0-9]`)

// asSecret puts the content in a Secret, which has room for a long CA bundle
// and is the place for a proxy's password. It is encoded once more, so that it
// passes through Cluster API's text templates byte for byte.
func (f files) asSecret(meta metav1.ObjectMeta) (*corev1.Secret, []bootstrapv1.File) {
	secret := newSecret(meta)
	secret.Immutable = new(true)
	var entries []bootstrapv1.File
	for i, path := range slices.Sorted(maps.Keys(f)) {
		key := fmt.Sprintf("%02d-%s", i, notInSecretKey.ReplaceAllString(path[strings.LastIndex(path, "/")+1:], "_"))
		secret.Data[key] = base64.StdEncoding.AppendEncode(nil, f[path])
		entries = append(entries, secretFile(path, meta.Name, key))
	}
	return secret, entries
}

func newSecret(meta metav1.ObjectMeta) *corev1.Secret {
	return &corev1.Secret{TypeMeta: typeMeta(corev1.SchemeGroupVersion, "Secret"), ObjectMeta: meta, Data: map[string][]byte{}}
}

func secretFile(path, secret, key string) bootstrapv1.File {
	return bootstrapv1.File{
		Path:        path,
		Permissions: "0600",
		Encoding:    bootstrapv1.Base64,
		ContentFrom: bootstrapv1.FileSource{Secret: bootstrapv1.SecretFileSource{Name: secret, Key: key}},
	}
}

// CanonicalJSON sorts keys and drops spaces, as an API server does on storing
// an object. Otherwise a plan would see a change that the manager does not.
func CanonicalJSON(raw []byte) []byte {
	var value any
	if err := utiljson.Unmarshal(raw, &value); err != nil {
		return raw
	}
	sorted, _ := json.Marshal(value) // What was decoded encodes.
	return sorted
}
