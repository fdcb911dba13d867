# Runs a Go tool without the linker flag that makes testing.Testing report true.
for arg do
	shift
	[ "$arg" = testing.testBinary=1 ] && arg=testing.testBinary=0
	set -- "$@" "$arg"
done
exec "$@"
