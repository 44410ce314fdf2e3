apiVersion: v2
name: sluice
description: Topics, partitions, consumer groups and exactly once over plain HTTP
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
keywords: [kafka, http, streaming]
annotations:
  artifacthub.io/license: Apache-2.0
