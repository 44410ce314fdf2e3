# Prometheus alert rules for Sluice. docs/operations.md says what to do about each.
# SluiceDown needs "sluice" in the scrape job's name.
groups:
  - name: sluice
    rules:
      - alert: SluiceDown
        expr: up{job=~".*sluice.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes"
      - alert: SluiceNotReady
        expr: sluice_engine_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The engine of {{ $labels.instance }} cannot take traffic"
      - alert: SluiceCorruptData
        expr: sluice_engine_fault{fault="corruptData"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has found a damaged file"
      - alert: SluiceDiskFull
        expr: >-
          sluice_disk_free_bytes < sluice_disk_floor_bytes
          or increase(sluice_refusals_total{code="disk-full"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses records because its disk is full"
      - alert: SluiceDiskFilling
        expr: >-
          predict_linear(sluice_disk_free_bytes[1h], 6 * 3600) < sluice_disk_floor_bytes
          and sluice_disk_free_bytes / sluice_disk_size_bytes < 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} will be full within six hours"
      - alert: SluiceSlowDisk
        expr: histogram_quantile(0.99, rate(sluice_fsync_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Syncs on {{ $labels.instance }} take {{ $value | humanizeDuration }}"
      - alert: SluiceSlowProduce
        expr: histogram_quantile(0.99, rate(sluice_produce_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Writes on {{ $labels.instance }} take {{ $value | humanizeDuration }}"
      - alert: SluiceServerErrors
        expr: rate(sluice_refusals_total{status=~"5.."}[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps answering {{ $labels.code }}"
      - alert: SluiceMemoryPoolFull
        expr: sluice_memory_used_bytes / sluice_memory_pool_bytes > 0.85
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests on {{ $labels.instance }} hold nearly all the heap that they may"
      - alert: SluiceOfflinePartitions
        expr: max without (instance, pod) (sluice_offline_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions have no leader"
      - alert: SluiceUnderReplicatedPartitions
        expr: max without (instance, pod) (sluice_under_replicated_partitions) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions have a replica that is out of sync"
      - alert: SluiceLagGrowing
        expr: >-
          max without (instance, pod)
          (sluice_group_lag_records > 1000 and deriv(sluice_group_lag_records[15m]) > 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Group {{ $labels.group }} is {{ $value }} records behind, and falling back"
      - alert: SluiceEvictions
        expr: >-
          sum without (instance, pod)
          (increase(sluice_evictions_total{reason=~"session-timeout|poll-interval"}[15m])) > 10
        labels: {severity: warning}
        annotations:
          summary: "Consumers keep being evicted for {{ $labels.reason }}"
      - alert: SluiceMetricsIncomplete
        expr: sluice_survey_up == 0 or sluice_groups_without_lag > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} leaves out gauges that other alerts need"
