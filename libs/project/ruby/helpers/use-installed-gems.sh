#!/bin/sh
# Lets "bundle exec" use the gems that are on the machine, after "bundle install" has failed. If there is a Bundler and
# the registry answers, it is the project that is at fault, and the failure stands.
registry=${BUNDLE_MIRROR__ALL:-${BUNDLE_MIRROR__RUBYGEMS__ORG:-https://rubygems.org}}
command -v ruby >/dev/null || exit 127
if command -v bundle >/dev/null && gem list --remote --exact rake --clear-sources --source "$registry" 2>&1 |
	grep -q '^rake ('; then
	exit 1
fi
echo "The project's gems cannot be fetched, so the machine's are used." >&2
mkdir -p "$HOME/.local/bin" "$HOME/.local/no-bundler/bundler"
: >"$HOME/.local/no-bundler/bundler/setup.rb"
cat >"$HOME/.local/bin/bundle" <<'END'
#!/bin/sh
[ "$1" = exec ] || { echo "bundle: the project's gems could not be fetched, so only exec works" >&2; exit 1; }
shift
export RUBYLIB="$PWD/lib:$HOME/.local/no-bundler${RUBYLIB:+:$RUBYLIB}"
# A Rakefile often needs gems that the tests do not, such as a linter.
if [ "$*" = "rake test" ] && rake --prereqs 2>&1 | grep -q 'cannot load such file'; then
	exec ruby -Itest -Ispec -e 'Dir["./{test,spec}/**/{{test,spec,tc}_*,*_{test,spec}}.rb"].sort.each { |f| require f }'
fi
exec "$@"
END
chmod +x "$HOME/.local/bin/bundle"
