package sqldir

import (
	"slices"
	"strings"
	"testing"
)

func TestStatementsEndOnlyAtTopLevelSemicolons(t *testing.T) {
	expected := []string{
		`SELECT 'a;''b', E'\';', "c;""d"`,
		"SELECT $$;$$, $x$ $$; $x$, a$b$ -- ;\n+ /* ; /* ; */ ; */ $1",
		"CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)",
		"CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END",
		`SELECT 'c:\'`,
		"SELECT 'never closed; 1",
	}
	file := File{Text: "-- a comment;\r\nBEGIN;;" + strings.Join(expected, " ;\r\ncommit; /* ; */ ")}
	var got []string
	for i, s := range file.splitStatements() {
		got = append(got, s.sql())
		if s.hasParameters != (i == 1) {
			t.Errorf("%s: parameters is %v", s.sql(), s.hasParameters)
		}
	}
	if !slices.Equal(got, expected) {
		t.Errorf("got %q", got)
	}
}

// FuzzStatements checks that statements lie in order within the file, and that each one splits into only itself.
func FuzzStatements(f *testing.F) {
	f.Add("BEGIN; SELECT 'a;', E'\\'', $x$;$x$, $1 /* ; */; -- ;\nCREATE FUNCTION f() BEGIN ATOMIC SELECT (1;); END; é")
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, s := range (&File{Text: text}).splitStatements() {
			if s.start < end || s.end <= s.start || s.end > len(text) {
				t.Fatalf("a statement runs from %d to %d, after one that ends at %d", s.start, s.end, end)
			}
			end = s.end
			if again := (&File{Text: s.sql()}).splitStatements(); len(again) != 1 || again[0].sql() != s.sql() {
				t.Fatalf("%q splits into %d statements at %s", s.sql(), len(again), s.formatPosition(len(text)))
			}
		}
	})
}
