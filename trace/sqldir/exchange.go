package sqldir

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

const (
	maxHops     = events.MaxSwitches
	maxDeadRows = 4096 // limit on dead rows in the input tables, which are temporary and so never vacuumed
)

// pipeline is a batch of statements for one round trip. After one fails, the server skips the rest.
type pipeline struct {
	pgconn.Batch
	sources []*statement // the source of each statement; nil for falsepath's own
}

func (p *pipeline) add(statement prepared, parameters [][]byte) {
	p.ExecPrepared(statement.Name, parameters, nil, nil)
	p.sources = append(p.sources, statement.source)
}

// sendCalls executes calls in one round trip. A reset among them only fills the inventory table. After an error, the
// caller must roll back or close the session.
func (s *session) sendCalls(ctx context.Context, calls []trace.Call) (answers []events.Answer, err error) {
	var p pipeline
	var requests []trace.Op // of each statement in p
	for _, call := range calls {
		s.queueCall(&p, call)
		for len(requests) < len(p.sources) {
			requests = append(requests, call.Op)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	results := s.conn.ExecBatch(ctx, &p.Batch)
	last := s.query[len(s.query)-1].source
	defer func() {
		if err != nil {
			cancel() // so that Close does not read the remaining results
		}
		_ = results.Close()
		cancel()
	}()
	for i, source := range p.sources {
		if !results.NextResult() {
			return answers, trace.RequestError{Request: requests[i], Err: source.wrapError(results.Close())}
		}
		if source != last {
			_, err = results.ResultReader().Close()
			err = source.wrapError(err)
		} else if answer, readErr := s.readAnswer(results.ResultReader(), last); readErr != nil {
			err = readErr
		} else {
			answers = append(answers, answer)
		}
		if err != nil {
			return answers, trace.RequestError{Request: requests[i], Err: err}
		}
	}
	return answers, wrapDatabaseError(results.Close())
}

func (s *session) queueCall(p *pipeline, call trace.Call) {
	switch call.Op {
	case trace.Reset:
		s.queueInput(p, call)
	case trace.Ingest:
		p.add(s.begin, nil)
		s.queueInput(p, call)
		for _, statement := range s.load {
			p.add(statement, nil)
		}
		// A deferred constraint is checked at the commit, so its error is attributed to the last statement of load.sql.
		p.add(prepared{s.commit.StatementDescription, p.sources[len(p.sources)-1]}, nil)
	case trace.Query:
		var parameters [][]byte
		for _, value := range formatParameters(call.Question) {
			parameters = append(parameters, []byte(value))
		}
		p.add(s.begin, nil)
		for _, statement := range s.query {
			p.add(statement, parameters)
		}
		p.add(s.commit, nil)
	case trace.Reboot: // a SQL tracer has no state outside the database
	}
}

func (s *session) queueInput(p *pipeline, call trace.Call) {
	if s.deadRowCount > maxDeadRows {
		p.ExecParams("TRUNCATE pg_temp.report, pg_temp.fact", nil, nil, nil, nil)
		p.sources = append(p.sources, nil)
		s.deadRowCount = 0
	}
	for _, input := range s.tables.buildRows(call, &s.reportCount) {
		p.add(s.replaceRows[input.table], input.formatArrays())
		s.deadRowCount += len(input.values) / len(input.columns)
	}
}

// readAnswer takes a hop from each row that has a switch, and the termination from the last row that has one.
func (s *session) readAnswer(rows *pgconn.ResultReader, query *statement) (answer events.Answer, err error) {
	rowCount := 0
	termination := ""
	for ; rows.NextRow(); rowCount++ {
		if rowCount > maxHops {
			return answer, sqlError{fmt.Errorf("%s: it gave more than %d rows", query.formatPosition(0), maxHops)}
		}
		column := func(i int) string {
			return fmt.Sprintf("%.*s", events.MaxNameBytes, rows.Values()[s.answerColumnIndexes[i]])
		}
		if column(0) != "" {
			termination = column(0)
		}
		if hop := (events.Hop{Switch: column(1), In: column(2), Out: column(3)}); hop.Switch != "" {
			answer.Hops = append(answer.Hops, hop)
		}
	}
	if _, err := rows.Close(); err != nil || rowCount == 0 {
		return events.Answer{Termination: events.NoSource}, query.wrapError(err)
	}
	if answer.Termination, err = events.ParseTermination(termination); err != nil {
		err = sqlError{trace.CauseError{Cause: err.Error(), Err: fmt.Errorf("%s: %w", query.formatPosition(0), err)}}
	}
	return answer, err
}
