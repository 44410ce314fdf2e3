import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { PATIENCE_MS } from "./processes.js";

/** With a body it is a POST. Like a kubelet's probe, it takes any certificate. */
export async function send(url, { key, body, method = body ? "POST" : "GET", headers } = {}) {
  const request = (url.startsWith("https:") ? https : http).request(url, {
    method,
    headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
    agent: false,
    rejectUnauthorized: false,
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const [response] = await once(request.end(body && JSON.stringify(body)), "response");
  return { status: response.statusCode, text: await text(response) };
}

/** Sends a request that must succeed, and returns its JSON. */
export async function call(url, options) {
  const { status, text } = await send(url, options);
  assert.ok(status < 300, `${url} answered ${status}: ${text}`);
  return JSON.parse(text);
}
