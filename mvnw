#!/bin/sh
# Runs the Maven version pinned in .mvn/maven.properties, from the user's cache. The first run
# fetches it: from the repository at MVNW_REPOURL if that is set, else through any installed mvn.
set -eu

fail() {
  printf 'mvnw: %s\n' "$1" >&2
  exit 1
}

pinned() {
  sed -n "s/^$1=//p" "$(dirname "$0")/.mvn/maven.properties" | tr -d '\r'
}

fetch_into() {
  if [ -n "${MVNW_REPOURL:-}" ]; then
    url="${MVNW_REPOURL%/}/org/apache/maven/apache-maven/$version/$archive"
    if command -v curl >/dev/null; then
      curl -fsSL -o "$1/$archive" "$url" || fail "could not fetch Maven $version from MVNW_REPOURL."
    elif command -v wget >/dev/null; then
      wget -q -O "$1/$archive" "$url" || fail "could not fetch Maven $version from MVNW_REPOURL."
    else
      fail "fetching from MVNW_REPOURL needs curl or wget. Install one of them."
    fi
  elif command -v mvn >/dev/null; then
    (cd "$1" && mvn -B -q dependency:copy -DoutputDirectory=. \
      "-Dartifact=org.apache.maven:apache-maven:$version:tar.gz:bin" >&2) ||
      fail "the installed mvn could not fetch Maven $version."
  else
    fail "install any Maven 3 (apt install maven, brew install maven), or set MVNW_REPOURL to a Maven repository's URL."
  fi
}

sha256_of() {
  if command -v sha256sum >/dev/null; then sha256sum <"$1"; else shasum -a 256 <"$1"; fi | cut -d' ' -f1
}

version=$(pinned version)
archive="apache-maven-$version-bin.tar.gz"
cache="${MAVEN_USER_HOME:-$HOME/.m2}/wrapper"
home="$cache/apache-maven-$version"

if [ ! -x "$home/bin/mvn" ]; then
  printf 'mvnw: fetching Maven %s\n' "$version" >&2
  mkdir -p "$cache"
  work=$(mktemp -d "$cache/fetch.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  fetch_into "$work"
  [ "$(sha256_of "$work/$archive")" = "$(pinned sha256)" ] ||
    fail "$archive does not match the SHA-256 in .mvn/maven.properties, so it was not run."
  tar -xzf "$work/$archive" -C "$work"
  # The rename is the last step, so an interrupted fetch leaves nothing half-installed.
  mv "$work/apache-maven-$version" "$cache/" 2>/dev/null || [ -x "$home/bin/mvn" ] ||
    fail "could not install into $home. Remove it and try again."
  rm -rf "$work"
fi

exec "$home/bin/mvn" "$@"
