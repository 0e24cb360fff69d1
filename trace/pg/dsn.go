package pg

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/falsepath/falsepath/events"
)

// errMalformedDSN replaces the parser's error, which would quote the DSN.
var errMalformedDSN = events.WrapBadInput(errors.New("the DSN is malformed: write it like postgres://user:password@host:5432/database"))

var urlPattern = regexp.MustCompile(`(?s)^(postgres(?:ql)?://(?:[^@/]*@)?[^/?]*)[^?]*\??(.*)$`)

// replaceDatabase returns dsn, in the same syntax, with its database set to name, which must need no quoting.
func replaceDatabase(dsn, name string) (string, error) {
	other := dsn + " dbname=" + name
	if parts := urlPattern.FindStringSubmatch(dsn); parts != nil {
		settings := slices.DeleteFunc(strings.Split(parts[2], "&"), func(setting string) bool {
			return strings.HasPrefix(setting, "dbname=") || strings.HasPrefix(setting, "database=")
		})
		other = strings.TrimSuffix(parts[1]+"/"+name+"?"+strings.Join(settings, "&"), "?")
	}
	if config, err := ParseConfig(other); err != nil || config.Database != name {
		return "", errMalformedDSN
	}
	return other, nil
}

// BuildEnvironment returns the environment for a user's command. If dsn is not empty, DATABASE_URL and libpq's variables
// all name its database, so that the command cannot connect to one of the user's own by default. For a private
// cluster, all inherited PG* variables are removed, since they describe the user's servers.
func BuildEnvironment(dsn string) []string {
	config, err := ParseConfig(dsn)
	redirect := dsn != "" && err == nil
	_, isPrivate := findServiceFile(dsn)
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "FALSEPATH_DSN" || isPrivate && strings.HasPrefix(name, "PG") ||
			redirect && (name == "PGSERVICE" || name == "PGHOSTADDR")
	})
	if redirect {
		env = append(env, "DATABASE_URL="+dsn, "PGHOST="+config.Host, "PGPORT="+strconv.Itoa(int(config.Port)),
			"PGUSER="+config.User, "PGPASSWORD="+config.Password, "PGDATABASE="+config.Database)
	}
	return env
}

var passwordPattern = regexp.MustCompile(`^\w+://[^:@/]*:([^@/]+)@|[?&]password=([^&]+)|(?:^|\s)password\s*=\s*(?:'((?:\\.|[^'])+)'|(\S+))`)

// NewRedactor returns a replacer that masks the password of dsn: decoded, as written in dsn, and as escaped in a quoted string.
func NewRedactor(dsn string) *strings.Replacer {
	var variants []string
	if config, err := ParseConfig(dsn); err == nil && dsn != "" {
		variants = append(variants, config.Password)
	}
	for _, match := range passwordPattern.FindAllStringSubmatch(dsn, -1) {
		variants = append(variants, cmp.Or(match[1:]...))
	}
	slices.SortFunc(variants, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, variant := range variants {
		if quoted := strconv.Quote(variant); variant != "" {
			pairs = append(pairs, quoted[1:len(quoted)-1], "***", variant, "***")
		}
	}
	return strings.NewReplacer(pairs...)
}
