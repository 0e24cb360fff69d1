-- Creates falsepath_rewind(), which restores the database to its current contents and returns whether it succeeded.
-- Truncating tables is several times faster than recreating the database, and is sufficient unless the tracer
-- modifies rows that schema.sql inserted, creates tables in load.sql or query.sql, or changes a session setting.

CREATE TEMPORARY VIEW falsepath_relation AS
SELECT c.oid, c.relkind, format('%I.%I', nspname, relname) AS name
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE c.oid >= 16384 AND relkind IN ('r', 'm', 'S') AND (relpersistence <> 't' OR n.oid = pg_my_temp_schema());

CREATE FUNCTION pg_temp.falsepath_contents() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    relation record;
    digest text;
    -- statement_timeout is set after this file has run.
    contents text := (
        SELECT string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_catalog.pg_settings
        WHERE source = 'session' AND name NOT IN ('statement_timeout', 'transaction_isolation', 'transaction_read_only', 'transaction_deferrable'));
BEGIN
    FOR relation IN SELECT * FROM pg_temp.falsepath_relation ORDER BY oid LOOP
        digest := '';
        IF relation.relkind = 'S' THEN
            EXECUTE format('SELECT (last_value, is_called)::text FROM %s', relation.name) INTO digest;
        ELSIF pg_relation_size(relation.oid) > 0 THEN
            EXECUTE format('SELECT md5(string_agg((t.*)::text, '''')) FROM %s t', relation.name) INTO digest;
        END IF;
        contents := concat(contents, relation.oid, ':', digest, ' ');
    END LOOP;
    RETURN contents;
END $$;

DO $$
DECLARE
    empty text := (SELECT string_agg('ONLY ' || name, ', ') FROM pg_temp.falsepath_relation WHERE relkind = 'r' AND pg_relation_size(oid) = 0);
    restarts text := (
        SELECT string_agg(format('PERFORM setval(%s, %s, %L);', seqrelid, coalesce(last, seqstart), last IS NOT NULL), ' ')
        FROM pg_catalog.pg_sequence, pg_sequence_last_value(seqrelid) last
        WHERE seqrelid IN (SELECT oid FROM pg_temp.falsepath_relation));
BEGIN
    EXECUTE format('CREATE FUNCTION pg_temp.falsepath_rewind() RETURNS boolean LANGUAGE plpgsql AS %L',
        format('BEGIN TRUNCATE %s; %s RETURN pg_temp.falsepath_contents() = %L; END', empty, restarts, pg_temp.falsepath_contents()));
END $$;
