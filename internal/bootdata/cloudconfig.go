// Package bootdata is what a machine is given to boot from: a cloud-config
// document, and the files in it that Slipway's own node init reads.
package bootdata

import (
	"encoding/base64"
	"fmt"

	"sigs.k8s.io/yaml"
)

// SuccessMarker is the file that bootstrap data makes when all went well.
const SuccessMarker = "/run/cluster-api/bootstrap-success.complete"

// Header is the first line of a cloud-config document.
const Header = "#cloud-config\n"

// CloudConfig is the part of cloud-init's format that Slipway uses.
type CloudConfig struct {
	WriteFiles []File `json:"write_files,omitempty"`
	// RunCmd holds shell commands, run in order after the files are written.
	RunCmd []string `json:"runcmd,omitempty"`
}

// File is one entry of write_files.
type File struct {
	Path string `json:"path"`
	// Owner is user:group.
	Owner string `json:"owner,omitempty"`
	// Permissions is an octal mode such as "0640".
	Permissions string `json:"permissions,omitempty"`
	// Encoding is empty or "base64".
	Encoding string `json:"encoding,omitempty"`
	Content  string `json:"content"`
	Append   bool   `json:"append,omitempty"`
}

const base64Encoding = "base64"

// NewFile returns a file that only root can read. The content is encoded, so
// that it arrives byte for byte whatever it holds.
func NewFile(path string, content []byte) File {
	return File{
		Path:        path,
		Permissions: "0600",
		Encoding:    base64Encoding,
		Content:     base64.StdEncoding.EncodeToString(content),
	}
}

// Bytes returns the file's decoded content.
func (f File) Bytes() ([]byte, error) {
	switch f.Encoding {
	case "":
		return []byte(f.Content), nil
	case base64Encoding:
		data, err := base64.StdEncoding.DecodeString(f.Content)
		if err != nil {
			return nil, fmt.Errorf("decode %s: %w", f.Path, err)
		}
		return data, nil
	default:
		return nil, fmt.Errorf("%s has the unknown encoding %q", f.Path, f.Encoding)
	}
}

// Parse reads a cloud-config document. A module that Slipway does not know is
// an error, so that none is dropped unseen.
func Parse(data []byte) (*CloudConfig, error) {
	var config CloudConfig
	if err := yaml.UnmarshalStrict(data, &config); err != nil {
		return nil, fmt.Errorf("read the bootstrap data: %w", err)
	}
	return &config, nil
}

// Marshal writes the document. It has no Jinja header, so cloud-init expands nothing in it.
func (c *CloudConfig) Marshal() ([]byte, error) {
	body, err := yaml.Marshal(c)
	if err != nil {
		return nil, fmt.Errorf("write the bootstrap data: %w", err)
	}
	return append([]byte(Header), body...), nil
}
