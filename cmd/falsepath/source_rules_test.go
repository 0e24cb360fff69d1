package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// sourceFile is a parsed Go file of the module.
type sourceFile struct {
	path      string // relative to the module's root
	syntax    *ast.File
	positions *token.File
}

func (f sourceFile) isTest() bool    { return strings.HasSuffix(f.path, "_test.go") }
func (f sourceFile) isCommand() bool { return strings.HasPrefix(f.path, "cmd/") }

func (f sourceFile) formatPosition(node ast.Node) string {
	return fmt.Sprintf("%s:%d", f.path, f.positions.Line(node.Pos()))
}

// parseModule returns every Go file of the module, except those in testdata directories.
func parseModule(t *testing.T) []sourceFile {
	root := os.DirFS("../..")
	fileSet := token.NewFileSet()
	var sources []sourceFile
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go"):
			return nil
		}
		text, err := fs.ReadFile(root, path)
		if err != nil {
			return err
		}
		syntax, err := parser.ParseFile(fileSet, path, text, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		sources = append(sources, sourceFile{path, syntax, fileSet.File(syntax.Pos())})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return sources
}

func TestCommandIsAtMost30PercentOfSource(t *testing.T) {
	var commandLines, totalLines int
	for _, file := range parseModule(t) {
		if file.isTest() {
			continue
		}
		totalLines += file.positions.LineCount()
		if file.isCommand() {
			commandLines += file.positions.LineCount()
		}
	}
	t.Logf("%d of %d lines are under cmd/", commandLines, totalLines)
	if 100*commandLines > 30*totalLines {
		t.Error("expected at most 30%: move logic into a library")
	}
}

// commandLineGenerators lists the library files whose output is a falsepath command line, and so consists of flags.
var commandLineGenerators = []string{"replayer/campaign/bugreport/command.go", "replayer/campaign/sweep/command.go"}

func TestLibrariesNameNoFlags(t *testing.T) {
	var names []string
	for _, command := range newApp().newRootCommand().Commands() {
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	}
	flagPattern := regexp.MustCompile(`(--(?:` + strings.Join(names, "|") + `))[^\w-]`)
	for _, file := range parseModule(t) {
		if file.isTest() || file.isCommand() || slices.Contains(commandLineGenerators, file.path) {
			continue
		}
		for node := range ast.Preorder(file.syntax) {
			literal, isLiteral := node.(*ast.BasicLit)
			if !isLiteral {
				continue
			}
			if match := flagPattern.FindStringSubmatch(literal.Value); match != nil {
				t.Errorf("%s names the flag %s: return a typed error, and add the hint in cmd", file.formatPosition(node), match[1])
			}
		}
	}
}

func TestStatementsHaveOneEffect(t *testing.T) {
	sources := parseModule(t)
	errorFunctions := findErrorFunctions(sources)
	for _, file := range sources {
		for node := range ast.Preorder(file.syntax) {
			switch node := node.(type) {
			case *ast.IfStmt:
				if hasUnrelatedInit(node) {
					t.Errorf("%s: move the statement out of the if header", file.formatPosition(node))
				}
			case *ast.CallExpr:
				if isCmpOr(node) && countCalls(node.Args, errorFunctions) > 1 {
					t.Errorf("%s: cmp.Or runs every call, even after one has failed: return each error early", file.formatPosition(node))
				}
			}
		}
	}
}

// hasUnrelatedInit reports whether the header of statement has a simple statement that neither declares variables
// nor assigns a variable that the condition reads.
func hasUnrelatedInit(statement *ast.IfStmt) bool {
	assignment, isAssignment := statement.Init.(*ast.AssignStmt)
	if !isAssignment {
		return statement.Init != nil
	}
	if assignment.Tok == token.DEFINE {
		return false
	}
	for node := range ast.Preorder(statement.Cond) {
		isAssigned := func(target ast.Expr) bool { return getName(target) != "" && getName(target) == getName(node) }
		if slices.ContainsFunc(assignment.Lhs, isAssigned) {
			return false
		}
	}
	return true
}

// findErrorFunctions returns the names of the functions and methods that return only an error: those that sources
// declare, and common ones of the standard library.
func findErrorFunctions(sources []sourceFile) map[string]bool {
	names := map[string]bool{"Close": true, "Flush": true, "Sync": true, "Wait": true, "Remove": true, "Rename": true}
	for _, file := range sources {
		for _, declaration := range file.syntax.Decls {
			function, isFunction := declaration.(*ast.FuncDecl)
			if isFunction && function.Type.Results.NumFields() == 1 && getName(function.Type.Results.List[0].Type) == "error" {
				names[function.Name.Name] = true
			}
		}
	}
	return names
}

func isCmpOr(call *ast.CallExpr) bool {
	selector, isSelector := call.Fun.(*ast.SelectorExpr)
	return isSelector && getName(selector.X) == "cmp" && selector.Sel.Name == "Or"
}

// countCalls returns how many of expressions call a function that is in names.
func countCalls(expressions []ast.Expr, names map[string]bool) int {
	count := 0
	for _, expression := range expressions {
		if call, isCall := expression.(*ast.CallExpr); isCall && names[getName(call.Fun)] {
			count++
		}
	}
	return count
}

// getName returns the last identifier of an expression such as x, p.x, *x or x[i], or "" for any other node.
func getName(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Ident:
		return node.Name
	case *ast.SelectorExpr:
		return node.Sel.Name
	case *ast.StarExpr:
		return getName(node.X)
	case *ast.IndexExpr:
		return getName(node.X)
	}
	return ""
}
