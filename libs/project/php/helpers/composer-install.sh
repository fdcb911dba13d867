#!/bin/sh
# Does what "composer install" does, within the hosts that setup may reach. If the registry is out of reach, the project
# gets the machine's PHPUnit and libraries instead.
command -v composer >/dev/null || { echo "sh: composer: not found" >&2; exit 127; }
scratch=$(mktemp -d)
[ ! -f composer.lock ] || cp -p composer.lock "$scratch/lock"
trap 'rm -f composer.lock; [ ! -f "$scratch/lock" ] || mv "$scratch/lock" composer.lock; rm -r "$scratch"' EXIT

# GitHub's API can be written to, so each archive is fetched from the host that the API would redirect to.
fetch() {
	[ -f composer.lock ] || composer update --no-install --no-scripts --no-progress || return
	if [ -f composer.lock ]; then
		sed 's|//api\.github\.com/repos/\([^"]*\)/zipball/|//codeload.github.com/\1/legacy.zip/|' composer.lock \
			>"$scratch/direct" && cat "$scratch/direct" >composer.lock
	fi
	composer install --no-progress --prefer-dist
}
fetch >"$scratch/log" 2>&1
status=$?
cat "$scratch/log"
[ "$status" != 0 ] || exit 0
grep -Eq 'curl error|Network disabled|could not be (downloaded|fully loaded)' "$scratch/log" || exit "$status"
phpunit=$(command -v phpunit) || exit "$status"

echo "The project's packages cannot be fetched, so the machine's are used." >&2
composer dump-autoload --dev --no-scripts --no-plugins || exit
vendor=$(composer config --absolute vendor-dir) && bin=$(composer config bin-dir) && mkdir -p "$bin" || exit
cat >"$vendor/machine.php" <<'END'
<?php
require_once __DIR__ . '/autoload.php';
spl_autoload_register(function (string $class): void {
    $file = stream_resolve_include_path(strtr($class, '\\', '/') . '.php');
    if ($file) {
        require_once $file;
    }
});
END
up=$(printf %s "${bin#./}" | sed 's|[^/][^/]*|..|g')
cat >"$bin/phpunit" <<END
#!/bin/sh
exec php -d "auto_prepend_file='\$(dirname "\$0")/$up/${vendor#"$PWD"/}/machine.php'" '$phpunit' "\$@"
END
chmod +x "$bin/phpunit"
