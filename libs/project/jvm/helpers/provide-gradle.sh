#!/bin/sh
# Sees to it that the project's wrapper has a Gradle to start. That is its own version if it can be had, and otherwise
# the machine's.
said=$(bash gradlew --version 2>&1) && exit
url=$(sed -n 's/\\//g; s/\r//; s/^distributionUrl *= *//p' gradle/wrapper/gradle-wrapper.properties)
name=$(basename "$url" .zip)
# The wrapper has made a folder, whose name only it can work out.
set -- "$GRADLE_USER_HOME/wrapper/dists/$name"/*/
[ -d "$1" ] || { echo "$said" >&2; exit 1; }

# This host sends its downloads on to one that is out of bounds. r1's proxy follows, over HTTPS, if it is asked in HTTP.
case $url in https://services.gradle.org/*)
	curl --fail --silent --output "$1$name.zip" "http://${url#https://}" && exec bash gradlew --version
	rm -f "$1$name.zip"
	;;
esac

program=$(command -v gradle) || { echo "$url cannot be fetched, and Gradle is not installed" >&2; exit 127; }
echo "$name cannot be fetched, so the machine's Gradle is used." >&2
ln -s "$(dirname "$(dirname "$(readlink -f "$program")")")" "$1gradle" && : >"$1$name.zip.ok"
