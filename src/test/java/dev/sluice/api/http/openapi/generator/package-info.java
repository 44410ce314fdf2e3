/**
 * Makes {@code docs/openapi.json}. springdoc derives it from the controllers, their records,
 * Javadoc and constraints. {@code openapi.yaml} adds examples, shared parameters, and the bodies
 * that are streamed rather than bound.
 */
package dev.sluice.api.http.openapi.generator;
