# Supervises a private cluster from the creation of its directory to its removal. The script runs in its own session
# and waits for EOF on stdin, so it cleans up however falsepath exits, even by kill -9.
# Arguments: the directory of the Postgres binaries, the name of the cluster's directory, and its candidate parents.
# If RESTORE is set, descriptor 3 is an archive of the data directory. If SAVE is set, one is written to descriptor 3.
bin=$1 name=$2 dir=
shift 2
trap : HUP INT TERM
trap '' PIPE
for parent in "$@"; do
    mkdir -m 700 "$parent/$name" 2>/dev/null && dir=$parent/$name && break
done
[ -n "$dir" ] || { echo "cannot create a directory in any of: $*"; exit 1; }
# A server that was killed leaves its pid file, whose line 7 ends with the id of its shared memory.
remove_cluster() {
    segment=$(sed -n '7s/.* //p' "$dir/data/postmaster.pid" 2>/dev/null)
    [ -z "$segment" ] || ipcrm -m "$segment" 2>/dev/null
    rm -rf "$dir" || { sleep 1; rm -rf "$dir"; } # its children may not have stopped writing
}
trap remove_cluster EXIT
echo "$dir"

if [ -n "$RESTORE" ]; then
    mkdir -m 700 "$dir/data" && tar -xf - -C "$dir/data" <&3 >/dev/null || exit 1
else
    "$bin/initdb" --pgdata "$dir/data" --username falsepath --auth trust --encoding UTF8 --no-locale --no-sync \
        </dev/null >/dev/null 3>&- || exit 1
    [ -z "$SAVE" ] || { tar -cf - -C "$dir/data" . </dev/null >&3 2>/dev/null && echo "archive complete"; }
fi
exec 3>&-
# With this, glibc keeps the memory that one query frees for the next, which halves a sweep's page faults.
export MALLOC_TOP_PAD_=67108864
"$bin/postgres" -D "$dir/data" -k "$dir" -c listen_addresses= -c max_connections=500 \
    -c fsync=off -c synchronous_commit=off -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0 \
    -c max_wal_size=256MB -c shared_buffers=64MB -c dynamic_shared_memory_type=mmap -c jit=off -c timezone=UTC \
    -c client_connection_check_interval=1s -c log_min_error_statement=panic </dev/null &
server=$!
exec >/dev/null 2>&1 # the log reaches EOF when the server exits

read -r _
# QUIT stops the server at once. TERM is for one that has not yet set up its signals.
kill -QUIT "$server"
kill -TERM "$server"
wait
