// Package yamldoc reads YAML and JSON into Go types strictly. It keeps the line
// of every field, reads a scalar as the text that was typed wherever text is
// wanted, and reports all faults at once.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on all that one Parser reads.
const (
	MaxBytes       = 4 << 20
	MaxDocuments   = 1000
	MaxDepth       = 100
	MaxAliasValues = 100_000
)

// Fault is something wrong at one place in the input.
type Fault struct {
	Line    int
	Path    string
	Message string
	// Unknown says that there is no such field.
	Unknown bool
	// Meant is the path that an unknown field most likely stands for.
	Meant string
	// Fatal says that the rest of the input was not read.
	Fatal bool
}

func (f Fault) Error() string {
	if f.Path == "" {
		return f.Message
	}
	return f.Path + ": " + f.Message
}

// Parser splits input into documents. Its limits hold for the sum of what it is given.
type Parser struct {
	bytes, documents        int
	aliasValues, aliasBytes int
	exhausted               bool
	faults                  []Fault
}

// Exhausted reports whether a limit was passed. Nothing more is read after that.
func (p *Parser) Exhausted() bool { return p.exhausted }

// Parse returns the documents that are not empty, with aliases and merge keys
// expanded. After a syntax error it returns those that came before.
func (p *Parser) Parse(data []byte) ([]*yaml.Node, []Fault) {
	p.faults = nil
	if p.bytes += len(data); p.bytes > MaxBytes {
		p.exceed(0, "the input is larger than the limit of %d MiB", MaxBytes>>20)
	}
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(asYAML(data))); !p.exhausted; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			fault := syntaxFault(err, data)
			fault.Fatal = true
			p.faults = append(p.faults, fault)
			break
		}
		if IsNull(document.Content[0]) {
			continue
		}
		p.Count(document.Content[0])
		if root := p.expand(document.Content[0], "", 0, false); !p.exhausted {
			documents = append(documents, root)
		}
	}
	return documents, p.faults
}

// Count adds a document, such as an item of a List, to those that were read. It
// returns a fault for the one that passes the limit.
func (p *Parser) Count(document *yaml.Node) []Fault {
	before := len(p.faults)
	if p.documents++; p.documents > MaxDocuments {
		p.exceed(document.Line, "the input has more than the limit of %d documents", MaxDocuments)
	}
	return p.faults[before:]
}

// ParseOne reads text that holds exactly one document.
func ParseOne(text string) (*yaml.Node, error) {
	documents, faults := new(Parser).Parse([]byte(text))
	if len(faults) > 0 {
		return nil, fmt.Errorf("line %d of the text: %w", max(faults[0].Line, 1), faults[0])
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("must hold one YAML document, not %d", len(documents))
	}
	return documents[0], nil
}

func (p *Parser) fault(line int, path, message string) {
	p.faults = append(p.faults, Fault{Line: line, Path: path, Message: message})
}

func (p *Parser) exceed(line int, format string, args ...any) {
	if !p.exhausted {
		p.exhausted = true
		p.faults = append(p.faults, Fault{Line: line, Message: fmt.Sprintf(format, args...), Fatal: true})
	}
}

// expand copies a node without its aliases and merge keys.
func (p *Parser) expand(node *yaml.Node, path string, depth int, aliased bool) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node, aliased = node.Alias, true
	}
	if depth > MaxDepth {
		p.exceed(node.Line, "values are nested deeper than the limit of %d levels", MaxDepth)
	}
	if aliased {
		p.aliasValues++
		p.aliasBytes += len(node.Value)
		if p.aliasValues > MaxAliasValues || p.aliasBytes > MaxBytes {
			p.exceed(node.Line, "aliases expand past the limit of %d values or %d MiB", MaxAliasValues, MaxBytes>>20)
		}
	}
	out := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Line: node.Line}
	if !aliased && !strings.HasPrefix(node.ShortTag(), "!!") {
		p.fault(node.Line, path, "a value that starts with ! is a YAML tag; put it in quotes")
	}
	switch {
	case p.exhausted:
	case node.Kind == yaml.MappingNode:
		out.Content = p.expandPairs(node, path, depth+1, aliased)
	case node.Kind == yaml.SequenceNode:
		for i, item := range node.Content {
			out.Content = append(out.Content, p.expand(item, Index(brief(path), i), depth+1, aliased))
		}
	}
	return out
}

func (p *Parser) expandPairs(node *yaml.Node, path string, depth int, aliased bool) []*yaml.Node {
	var pairs, merged []*yaml.Node
	seen := map[string]int{}
	for key, value := range Pairs(node) {
		key = p.expand(key, path, depth, aliased)
		at := Child(brief(path), key.Value)
		value = p.expand(value, at, depth, aliased)
		first, repeated := seen[key.Value]
		switch {
		case p.exhausted:
			return nil
		case key.Kind != yaml.ScalarNode:
			p.fault(key.Line, path, "a key must be text; put a value that starts with {{ in quotes")
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case !repeated:
			seen[key.Value] = key.Line
			pairs = append(pairs, key, value)
		case !aliased: // A repeat inside an anchor is reported where it is written.
			p.fault(key.Line, at, fmt.Sprintf(
				"duplicate key %q, first set on line %d; remove one, or put --- between two documents", brief(key.Value), first))
		}
	}
	for _, source := range merged {
		if source.Kind != yaml.MappingNode {
			p.fault(source.Line, path, "the merge key << takes a mapping or a list of mappings")
		}
		for key, value := range Pairs(source) {
			if _, set := seen[key.Value]; !set {
				seen[key.Value] = key.Line
				pairs = append(pairs, key, value)
			}
		}
	}
	return pairs
}
