# Answers flood to every query, or the termination in $TERMINATION. It logs its arguments.
while read -r request; do
    case $request in
    *'"hello"'*) echo '{"name":"flooder","protocol":1}' ;;
    *'"query"'*) echo "arguments: $*" >&2; echo '{"termination":"'"${TERMINATION:-flood}"'"}' ;;
    *) echo '{}' ;;
    esac
done
