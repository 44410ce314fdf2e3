/**
 * The OpenAPI document and Swagger UI. springdoc derives the document from the controllers, their
 * records, Javadoc and constraints. {@code openapi.yaml} adds examples, shared parameters, and the
 * bodies that are streamed rather than bound.
 */
@NullMarked
package dev.sluice.api.http.openapi;

import org.jspecify.annotations.NullMarked;
