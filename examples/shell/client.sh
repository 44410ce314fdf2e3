#!/usr/bin/env bash
# A producer and a consumer for Sluice, with curl and jq. docs/clients.md describes them.
set -euo pipefail

url=${SLUICE_URL:-http://localhost:8080}
api=${url%/}/v1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# In a file, the key stays out of the process list.
printf '%s\n' 'Content-Type: application/json' ${SLUICE_KEY:+"Authorization: Bearer $SLUICE_KEY"} >"$work/headers"

answer() { jq -r "$@" "$work/answer"; }
stopping() { [[ -e $work/stop ]] || ! kill -0 $$ 2>/dev/null; }
fail() { echo "$failure" >&2 && exit 1; }

# call METHOD PATH [BODY | @FILE]
# Repeats a request until its answer is final. A sequence, cursor or name makes that safe.
# If that answer is a refusal, this returns 1 and $failure is "CODE: DETAIL".
call() {
  local attempt head status after type retriable delays=(0.1 0.2 0.4 0.8 1.6 3.2 6.4)
  for ((attempt = 0; ; attempt++)); do
    retriable=true after=
    if head=$(curl -sS --max-time 30 -X "$1" "$api$2" -H "@$work/headers" ${3:+--data-binary "$3"} \
      -o "$work/answer" -w '%{http_code}|%header{retry-after}|%{content_type}'); then
      IFS='|' read -r status after type <<<"$head"
      ((status >= 300)) || return 0
      if [[ $type == application/problem+json* ]]; then
        failure=$(answer '"\(.code): \(.detail)"') retriable=$(answer .retriable)
      else # A proxy spoke, not Sluice.
        failure="http: $status"
        ((status >= 500 || status == 429)) || retriable=false
      fi
    else
      failure="no-answer: curl ended with $?"
    fi
    if [[ $retriable != true ]] || { stopping && ((attempt >= 4)); }; then return 1; fi
    echo "Trying again after $failure" >&2
    [[ $after =~ ^[0-9]+$ ]] || after=${delays[attempt < 6 ? attempt : 6]}
    sleep "$after"
  done
}

produce() {
  local path sequence rest
  call POST /producers '{}' || fail
  producer=$(answer .producer) sequence=$(answer .nextSequence)
  # shellcheck disable=SC2016 # The variables are for jq.
  path=$(answer --arg topic "$1" --arg key "$2" \
    '@uri "/topics/\($topic)/raw?split=lines&keyPointer=\($key)&producer=\(.producer)&epoch=\(.epoch)"')
  while dd bs=65536 count=1 of="$work/lines" 2>/dev/null && [[ -s $work/lines ]]; do
    if (($(tail -c 1 "$work/lines" | wc -l) == 0)); then
      IFS= LC_ALL=C read -r rest || true
      printf '%s\n' "$rest" >>"$work/lines"
    fi
    LC_ALL=C grep -q '[^[:space:]]' "$work/lines" || continue
    if ! call POST "$path&sequence=$((sequence++))" "@$work/lines"; then
      (call DELETE "/producers/$producer") || true
      fail
    fi
  done
  call DELETE "/producers/$producer" || true # It expires by itself.
}

# Your work goes here. If it fails, the batch is not committed.
handle() {
  answer 'def show(text; format): (if format == "base64" then "base64:" else "" end) + "\(text)";
    .records[] | "\(.partition)\t\(.offset)\t\(show(.key; .keyFormat))\t\(show(.value; .valueFormat))"'
}

poll() {
  local path=$1 cursor=$2
  until stopping; do
    call POST "$path/poll" "{\"cursor\": \"$cursor\", \"waitMs\": 1000}" || return
    cursor=$(answer .cursor)
    [[ $(answer '.records + .skipped | length') != 0 ]] || continue
    answer '.skipped[]? | "Deleted before it was read: \(.)"' >&2
    handle || { failure="The batch could not be handled" && return 1; }
    # A cursor is stale after a restart. The next poll rewinds.
    call POST "$path/commit" "{\"cursor\": \"$cursor\"}" || [[ $failure == stale-cursor:* ]] || return
  done
}

consume() {
  local options path
  # With a name, a repeated join replaces the first. As text, no number in a value is rounded.
  options=$(jq -n --arg topic "$1" --arg group "$2" --arg name "$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')" \
    '{group: $group, topics: [$topic], name: $name, valueFormat: "text"}')
  until stopping; do
    call POST /consumers "$options" || fail
    path=/consumers/$(answer .id)
    if poll "$path" "$(answer .cursor)"; then failure=; fi
    (call DELETE "$path") || true # It is gone already, or will time out.
    case $failure in
      '') ;;
      consumer-evicted:* | consumer-not-found:*) echo "Joining again after $failure" >&2 ;;
      *) fail ;;
    esac
  done
}

case $#:${1:-} in
  3:produce) produce "$2" "$3" ;;
  3:consume)
    # Ctrl-C reaches curl and jq too. So the loop ignores signals, and this shell tells it of them.
    trap ': >"$work/stop"' INT TERM
    (trap '' INT TERM && consume "$2" "$3") &
    while kill -0 $! 2>/dev/null; do wait $! || true; done
    wait $!
    ;;
  *) echo "Usage: produce TOPIC KEY_POINTER | consume TOPIC GROUP" >&2 && exit 2 ;;
esac
