package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/yaml"
)

// format is the value of --output. Empty means text for people.
type format string

const (
	formatJSON     format = "json"
	formatYAML     format = "yaml"
	formatMarkdown format = "markdown"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "json|yaml" }

func (f *format) Set(value string) error {
	switch value {
	case "text":
		*f = ""
	case string(formatJSON), string(formatYAML):
		*f = format(value)
	default:
		return errors.New("it must be json or yaml")
	}
	return nil
}

// planFormat is a format that may also be Markdown.
type planFormat struct{ format }

func (f *planFormat) Type() string { return "json|yaml|markdown" }

func (f *planFormat) Set(value string) error {
	if value == string(formatMarkdown) {
		f.format = formatMarkdown
	} else if f.format.Set(value) != nil {
		return errors.New("it must be json, yaml or markdown")
	}
	return nil
}

func addOutputFlag(command *cobra.Command, output pflag.Value) {
	command.Flags().VarP(output, "output", "o", "print in this format")
	completeFlag(command, "output", cobra.FixedCompletions(strings.Split(output.Type(), "|"), cobra.ShellCompDirectiveNoFileComp))
}

func (f format) print(out io.Writer, value any) error {
	if f == formatJSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	data, err := yaml.Marshal(value)
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}

// list is several objects, as kubectl prints them.
type list[T any] struct {
	metav1.TypeMeta `json:",inline"`

	Items []T `json:"items"`
}

func listOf[T any](items []T) list[T] {
	return list[T]{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: append([]T{}, items...)}
}

// printTable aligns rows in columns, and shows an empty cell as a dash.
func printTable(out io.Writer, rows [][]string) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			if cell == "" {
				row[i] = "-"
			}
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	return w.Flush()
}

func age(created time.Time) string {
	if created.IsZero() {
		return ""
	}
	return duration.HumanDuration(time.Since(created))
}

// count writes a number with its noun.
func count[N int | int32 | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
