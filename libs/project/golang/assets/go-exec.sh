# Runs a test binary under a name that does not end in .test.
binary=$1
shift
ln "$binary" "${binary%.test}-run" && binary=${binary%.test}-run
exec "$binary" "$@"
