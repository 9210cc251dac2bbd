package config_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config"
	"slipway.dev/slipway/internal/config/configtest"
	"slipway.dev/slipway/internal/config/yamldoc"
)

// awkward is text that YAML, a shell or a template would like to read as something else.
var awkward = []string{
	"", "1.30", "true", "no", "~", "null", "010", "0o14", "1e3", "1_000", "12:30", "2026-01-02", "<<", "=", "*a", "&a", "!a", "- a", "a: b", "# a",
	`"'`, "$(id)", "`id`", "${HOME}", "{{ .Name }}", "a\nb\n", " a ", "a\r\n\tb", "---", `\n`, "é😀", "a\u2028b",
}

func TestTextSurvives(t *testing.T) {
	for _, text := range awkward {
		quoted, _ := json.Marshal(text)
		result := load(t, header+fmt.Sprintf("spec: {controlPlane: {kubelet: {extraArgs: {a: %s}}}}", quoted), config.Options{})
		again := load(t, configtest.Print(t, result), config.Options{})
		if got := again.Clusters[0].Spec.ControlPlane.Kubelet.ExtraArgs["a"]; got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

// damage drops a few fields of a document, or gives them other values.
func damage(random *rand.Rand, node *yaml.Node, rate float64) {
	for i := 0; i < len(node.Content); i++ {
		if node.Kind == yaml.MappingNode {
			i++
		}
		switch child := node.Content[i]; {
		case random.Float64() > rate:
			damage(random, child, rate)
		case random.IntN(2) == 0:
			*child = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
		case child.ShortTag() == "!!int":
			child.Value = fmt.Sprint(random.IntN(7) - 1)
		case child.ShortTag() == "!!str":
			child.Value = awkward[random.IntN(len(awkward))]
		}
	}
}

func TestConvertingTwiceChangesNothing(t *testing.T) {
	var texts []string
	for _, text := range samples(t) {
		texts = append(texts, text, configtest.Print(t, load(t, text, config.Options{})))
	}
	slices.Sort(texts)
	const rounds = 600
	accepted := 0
	for seed := range uint64(rounds) {
		random := rand.New(rand.NewPCG(seed, 0))
		documents, _ := new(yamldoc.Parser).Parse([]byte(texts[random.IntN(len(texts))]))
		random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
		var text strings.Builder
		for _, document := range documents {
			damage(random, document, 0.015)
			fmt.Fprintf(&text, "--- %s\n", yamldoc.JSON(document))
		}
		options := []config.Options{{}, {Provider: v1alpha1.ProviderLocal}, {KubernetesVersion: "1.34.1", Workers: new(int32(2))}}[random.IntN(3)]
		if result, err := configtest.Load(text.String(), options); err == nil {
			accepted++
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { checkStable(t, result) })
		}
	}
	if accepted < rounds/5 {
		t.Errorf("only %d of %d inputs were valid, which proves little", accepted, rounds)
	}
}

func FuzzLoad(f *testing.F) {
	for _, text := range samples(f) {
		f.Add(text, false)
		f.Add(configtest.Print(f, load(f, text, config.Options{})), true)
	}
	f.Add(header+"spec: {workers: [&a {count: 1}, {<<: *a, name: b}]}", false)
	f.Add("kind: List\nitems: [{apiVersion: v1, kind: Secret, data: {a: YQ==}}, [~]]", false)
	f.Fuzz(func(t *testing.T, text string, rehearse bool) {
		if strings.Contains(text, "manifests") {
			t.Skip("it could name any file of this computer")
		}
		var options config.Options
		if rehearse {
			options.Provider = v1alpha1.ProviderLocal
		}
		result, err := configtest.Load(text, options)
		if err == nil {
			checkStable(t, result)
		} else if diagnostics, _ := errors.AsType[config.Diagnostics](err); len(diagnostics) == 0 {
			t.Errorf("the error is no Diagnostics: %v", err)
		}
	})
}
