/** @import { Call } from "./client.js" */
import { urlOf } from "./client.js";
import { stringify } from "./json.js";
import { session } from "./session.js";

/** One word for a POSIX shell, in which nothing is expanded. @param {string} text */
function quote(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** The command that makes a call. It takes the secret from `$SLUICE_KEY`. @param {Call} call */
export function curl(call) {
  return [
    "curl",
    call.path.endsWith("/stream") && "-N",
    call.method && `-X ${call.method}`,
    quote(urlOf(call)),
    session.caller?.name && '-H "Authorization: Bearer $SLUICE_KEY"',
    call.json && `-H 'Content-Type: application/json' --data-raw ${quote(stringify(call.json))}`,
    call.file instanceof File && `--data-binary ${quote(`@./${call.file.name}`)}`,
  ]
    .filter(Boolean)
    .join(" ");
}
