# Sluice with its embedded engine, on http://localhost:8080. See docs/deployment.md.
name: sluice

services:
  sluice:
    extends: { file: compose.base.yaml, service: sluice }
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/var/lib/sluice"]

volumes:
  data:
