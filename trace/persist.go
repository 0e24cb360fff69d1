package trace

import "context"

// Persister is a Player that can persist its rows, for inspection with psql.
type Persister interface {
	// Persist ingests the reports of script into permanent tables of the empty database dsn, and commits them.
	Persist(ctx context.Context, dsn string, script Script) error
}

// Reproducer is a Player whose answers come from SQL alone.
type Reproducer interface {
	// ReproSQL returns a psql file that loads the rows of script into an empty database and answers its last question.
	ReproSQL(script Script) (string, error)
}
