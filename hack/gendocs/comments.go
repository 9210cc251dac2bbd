package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/yamldoc"
)

// comment is a doc comment, with its markers taken out.
type comment struct {
	text     string
	enum     []string
	required bool
}

// comments holds those of types, by "Type", and of fields, by "Type.Field".
type comments map[string]comment

func readComments(dir string) (comments, error) {
	names, _ := filepath.Glob(filepath.Join(dir, "*.go")) // The pattern is well formed.
	if len(names) == 0 {
		return nil, fmt.Errorf("%s holds no Go files; run this in the module's root", dir)
	}
	all := comments{}
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.TYPE {
				all.addType(decl.Specs[0].(*ast.TypeSpec), decl.Doc)
			}
		}
	}
	return all, nil
}

func (all comments) addType(spec *ast.TypeSpec, doc *ast.CommentGroup) {
	all[spec.Name.Name] = parseComment(doc)
	if structure, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range structure.Fields.List {
			for _, name := range field.Names {
				all[spec.Name.Name+"."+name.Name] = parseComment(field.Doc)
			}
		}
	}
}

func parseComment(doc *ast.CommentGroup) (c comment) {
	var words []string
	for line := range strings.SplitSeq(doc.Text(), "\n") {
		if values, ok := strings.CutPrefix(line, "+kubebuilder:validation:Enum="); ok {
			c.enum = strings.Split(values, ";")
		}
		c.required = c.required || line == "+required"
		if !strings.HasPrefix(line, "+") {
			words = append(words, strings.Fields(line)...)
		}
	}
	c.text = strings.Join(words, " ")
	return c
}

// field is one JSON field of a struct. Its type is no pointer.
type field struct {
	name string
	typ  reflect.Type
	comment
}

// fields returns a struct's fields in the order of their declaration.
func (all comments) fields(t reflect.Type) []field {
	byName := yamldoc.Fields(t)
	var fields []field
	for _, name := range slices.SortedFunc(maps.Keys(byName), func(a, b string) int { return slices.Compare(byName[a].Index, byName[b].Index) }) {
		declared, owner := byName[name], t
		if depth := len(declared.Index); depth > 1 {
			owner = t.FieldByIndex(declared.Index[:depth-1]).Type
		}
		f := field{name: name, typ: pointee(declared.Type)}
		if isOurs(owner) {
			f.comment = all[owner.Name()+"."+declared.Name]
		}
		if isOurs(f.typ) && f.enum == nil {
			f.enum = all[f.typ.Name()].enum
		}
		// The command line names a first group; only the API server needs it written.
		f.required = f.required && (t != reflect.TypeFor[v1alpha1.WorkerGroup]() || name != "name")
		fields = append(fields, f)
	}
	return fields
}

func isOurs(t reflect.Type) bool { return t.PkgPath() == reflect.TypeFor[v1alpha1.Cluster]().PkgPath() }

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
