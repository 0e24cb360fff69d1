package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/pg"
)

var _ trace.Persister = (*player)(nil)

// permanentTableReplacer rewrites the schema's temporary tables as permanent ones.
var permanentTableReplacer = strings.NewReplacer("TEMPORARY ", "", " ON COMMIT DELETE ROWS", "")

// Persist commits every version of every row, the questions, and the view walk, which answers them.
func (p *player) Persist(ctx context.Context, dsn string, script trace.Script) error {
	conn, err := pg.OpenSession(ctx, dsn)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, permanentTableReplacer.Replace(Schema)+"CREATE "+p.formatWalkView()); err != nil {
			return err
		}
		if err := p.load(ctx, conn, script); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "ANALYZE "+strings.Join(tableNames[:], ", "))
		return err
	})
	if err != nil {
		return fmt.Errorf("persisting %s's rows: %w", p.Name, err)
	}
	return nil
}

// formatWalkView returns the definition of the view walk, without the leading CREATE.
func (a *Algorithm) formatWalkView() string {
	return "VIEW walk (question, hop, switch, in_port, out_port, termination) AS\n" + strings.TrimSpace(a.WalkSQL) + ";\n"
}

// load copies every row version and question of script to the tables of conn. It modifies no player's state.
func (a *Algorithm) load(ctx context.Context, conn *pgx.Conn, script trace.Script) error {
	var encoded batch
	encoded.reset()
	a.newRows(&encoded).recordSegment(0, script.Steps, nil)
	return encoded.copyTo(ctx, conn)
}
