#!/bin/bash
set -eu

multiply() {
	echo $(($1 * $2))
}

sign() {
	[ "$1" -lt 1000 ] || { echo "too large" >&2; exit 1; }
	if [ "$1" -gt 0 ]; then
		echo positive
	elif [ "$1" -lt 0 ]; then # unrun
		echo negative # unrun
	fi
}

false && :
echo "status $?"
printf 'a\n' | while read -r letter; do
	case $letter in
	a) cat <<END ;;
it's $letter
END
	*) echo other ;; # unrun
	esac
done
total=0
for n in 1 2; do
	total=$((total + n))
	[ "$n" = 1 ] && :
	echo "$? $total"
done
multiply 3 4
sign 1
echo "line $LINENO"
