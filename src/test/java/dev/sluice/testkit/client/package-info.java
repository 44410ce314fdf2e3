/** Clients of the HTTP APIs, and the checks that tests make on their responses. */
package dev.sluice.testkit.client;
