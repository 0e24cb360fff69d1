package queue

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// Schema holds the queue's tables. Nothing else in the database is modified.
const Schema = "falsepath_queue"

// migrate creates or upgrades the queue's tables through pool. Many workers may start at once on an empty database,
// so it holds an advisory lock meanwhile, in a transaction of its own: the lock cannot outlive that transaction.
func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	acquired, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	lockConn := acquired.Hijack() // frees its slot, in case the pool has only one
	defer lockConn.Close(ctx)
	return pgx.BeginFunc(ctx, lockConn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext($1))`, Schema); err != nil {
			return err
		}
		if err := createIfAbsent(ctx, pool, `to_regnamespace`, Schema, `CREATE SCHEMA `+Schema); err != nil {
			return err
		}
		if err := createIfAbsent(ctx, pool, `to_regclass`, leaseTable, createLeaseTable); err != nil {
			return err
		}
		migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Schema: Schema, Logger: discardLogger})
		if err != nil {
			return err
		}
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
}

// createIfAbsent executes createStatement unless the SQL function lookupFunction finds name. Unlike IF NOT EXISTS,
// it needs no CREATE privilege if the object exists.
func createIfAbsent(ctx context.Context, pool *pgxpool.Pool, lookupFunction, name, createStatement string) error {
	var exists bool
	if err := pool.QueryRow(ctx, `SELECT `+lookupFunction+`($1) IS NOT NULL`, name).Scan(&exists); err != nil {
		return err
	}
	if exists {
		return nil
	}
	_, err := pool.Exec(ctx, createStatement)
	return err
}
