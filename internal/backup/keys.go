package backup

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"
)

// The reasons why an encrypted file cannot be read.
var (
	ErrEncrypted = errors.New("it is encrypted")
	ErrWrongKey  = errors.New("it is encrypted with another key or passphrase")
)

// Recipient is one who can read an encrypted backup.
type Recipient = age.Recipient

// Recipients returns whom to encrypt a backup to: the holders of age public keys, or else of a passphrase.
func Recipients(publicKeys []string, passphrase string) ([]age.Recipient, error) {
	if passphrase != "" {
		recipient, err := age.NewScryptRecipient(passphrase)
		return []age.Recipient{recipient}, err
	}
	var recipients []age.Recipient
	for i, key := range publicKeys {
		parsed, err := age.ParseRecipients(strings.NewReader(key))
		if err != nil {
			// The text is not repeated: it may be a private key, given by mistake.
			return nil, fmt.Errorf("recipient %d is not an age public key, which begins with age1; `age-keygen -y KEYFILE` prints it", i+1)
		}
		recipients = append(recipients, parsed...)
	}
	return recipients, nil
}

// Identities returns the keys in age key files, and the passphrase if there is one.
func Identities(keyFiles []string, passphrase string) ([]age.Identity, error) {
	var identities []age.Identity
	for _, path := range keyFiles {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		parsed, err := age.ParseIdentities(strings.NewReader(string(text)))
		if err != nil {
			return nil, fmt.Errorf("%s is not a key file as age-keygen writes them", path)
		}
		identities = append(identities, parsed...)
	}
	if passphrase == "" {
		return identities, nil
	}
	identity, err := age.NewScryptIdentity(passphrase)
	return append(identities, identity), err
}

// keyWitness is a recipient that notes the file's key, so that a file can be
// read back by a writer who has only the public key.
type keyWitness struct {
	age.Recipient

	fileKey []byte
}

func (w *keyWitness) WrapWithLabels(fileKey []byte) ([]*age.Stanza, []string, error) {
	w.fileKey = fileKey
	if labelled, ok := w.Recipient.(age.RecipientWithLabels); ok {
		return labelled.WrapWithLabels(fileKey)
	}
	stanzas, err := w.Wrap(fileKey)
	return stanzas, nil, err
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// encrypt returns a writer that encrypts if there are recipients, and the identities that read it back.
func encrypt(to io.Writer, recipients []age.Recipient) (io.WriteCloser, []age.Identity, error) {
	if len(recipients) == 0 {
		return nopCloser{to}, nil, nil
	}
	witness := &keyWitness{Recipient: recipients[0]}
	sealed, err := age.Encrypt(to, append([]age.Recipient{witness}, recipients[1:]...)...)
	return sealed, []age.Identity{age.NewInjectedFileKeyIdentity(witness.fileKey)}, err
}

// decrypt returns a file's plain bytes, whether it is encrypted or not.
func decrypt(file io.Reader, identities []age.Identity) (io.Reader, error) {
	const magic = "age-encryption.org/"
	buffered := bufio.NewReader(file)
	if start, _ := buffered.Peek(len(magic)); string(start) != magic {
		return buffered, nil
	}
	if len(identities) == 0 {
		return nil, ErrEncrypted
	}
	plain, err := age.Decrypt(buffered, identities...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, ErrWrongKey
	}
	return plain, err
}
