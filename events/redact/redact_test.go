package redact_test

import (
	"testing"

	"github.com/falsepath/falsepath/events/redact"
)

func TestRedactMasksSecretsAndKeepsDiagnostics(t *testing.T) {
	for _, test := range []struct{ command, output, expected string }{
		{"sh tracer.sh fast", "ran: sh tracer.sh fast", "ran: ***"},
		{"PGPASSWORD=abc sh t.sh", "env: abc", "env: ***"},
		{"sh t.sh --password 'p@ss w'", "['--password', 'p@ss w']", "['--password', '***']"},
		{"sh t.sh --verbose --auth swordfish", "bad swordfish", "bad ***"},
		{"sh t.sh -pswordfish", "bad swordfish", "bad ***"},
		{"sh t.sh hunter22", "sh: 1: hunter22: not found", "sh: 1: ***: not found"},
		{"sh t.sh db://me:a%40b@host/x", "password a@b", "password ***"},
		{"sh t.sh --token=0123456789abcdef", "...6789abcdef, 0123456789", "...***, ***"},
		{"sh redact_test.go --strict", `File "redact_test.go": --strict`, `File "redact_test.go": --strict`},
		{"python3 collect.py", "File collect.py, line 15", "File collect.py, line 15"},
		{"sh t.sh --password hunter2.sh", "bad hunter2.sh", "bad ***"},
		{"alembic upgrade head", "upgrade failed", "upgrade failed"},
	} {
		if actual := redact.NewRedactor(test.command).Redact(test.output); actual != test.expected {
			t.Errorf("command %q: got %q, expected %q", test.command, actual, test.expected)
		}
	}
}

func TestRemoveCredentialsKeepsOtherArguments(t *testing.T) {
	actual := redact.RemoveCredentials("PGPASSWORD=a1 run --mode fast --token 'b 2' db://me:c3@host/x")
	if expected := "PGPASSWORD= run --mode fast --token  db://me:@host/x"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
