package dev.sluice.api.http.openapi;

/** An OpenAPI document that this server serves. Swagger UI offers each that is a bean. */
public record ApiDocument(String name, String url) {}
